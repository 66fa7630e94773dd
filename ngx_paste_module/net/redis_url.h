/*
 * The arguments of the Redis directives.  A URL may hold a password, so no
 * message ever quotes one.
 */

#ifndef NGX_PASTE_REDIS_URL_H
#define NGX_PASTE_REDIS_URL_H


#include <ngx_config.h>
#include <ngx_core.h>


#define NGX_PASTE_REDIS_MAX_HOST 255


typedef struct {
    ngx_str_t host; /* without brackets; or a socket's path, when port is 0 */
    in_port_t port;
} ngx_paste_redis_address_t;


typedef struct {
    ngx_str_t  user;
    ngx_str_t  password;
    ngx_uint_t database;
    ngx_ssl_t *ssl;      /* NULL without TLS */
    ngx_str_t  ssl_name; /* what certificates must name; empty: the host */
} ngx_paste_redis_login_t;


typedef struct {
    ngx_array_t             addresses; /* at least one */
    ngx_paste_redis_login_t login;
    ngx_paste_redis_login_t sentinel_login;
} ngx_paste_redis_conf_t;


/* Reads URLs and parameters from cf->args, starting at index first. */
ngx_paste_redis_conf_t *ngx_paste_redis_conf(ngx_conf_t *cf, ngx_uint_t first,
                                             ngx_flag_t sentinel);

/* Whether it is a TCP address whose host is fit to look up and to log. */
ngx_flag_t ngx_paste_redis_address(ngx_paste_redis_address_t *address,
                                   ngx_str_t host, long long port);


#endif
