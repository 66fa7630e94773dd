/*
 * The settings of a location.
 */

#ifndef NGX_PASTE_CONF_H
#define NGX_PASTE_CONF_H


#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "service/create.h"
#include "store/limit.h"


/* Route groups, as ngx_conf_set_bitmask_slot() wants them. */
#define NGX_PASTE_GROUP_READ    0x02
#define NGX_PASTE_GROUP_API     0x04
#define NGX_PASTE_GROUP_UI      0x08
#define NGX_PASTE_GROUP_CLIENTS 0x10
#define NGX_PASTE_GROUP_ALL     0x1e


typedef struct {
    ngx_array_t stores; /* of ngx_paste_store_t * */
} ngx_paste_main_conf_t;


typedef struct {
    ngx_paste_store_t *store; /* NULL when off */
    ngx_str_t          mount; /* ends in a slash */
    ngx_str_t          site;
    ngx_str_t          base_url; /* ends in a slash; empty if not set */
    ngx_uint_t         groups;
    ngx_flag_t         fallthrough;

    ngx_uint_t                anyone_creates;
    ngx_flag_t                signup;
    ngx_http_complex_value_t *user;
    ngx_http_complex_value_t *admin;
    ngx_paste_limit_t        *rate; /* NULL when off */
    ngx_paste_limit_t        *quota;

    size_t              max_size;
    ngx_paste_expiry_t *expiry;
    ngx_uint_t          link_length;
    ngx_uint_t          paste_length;
    ngx_str_t           schemes;

    time_t                    edge_ttl; /* 0 when off */
    ngx_uint_t                redirect;
    ngx_flag_t                visits;
    ngx_http_complex_value_t *country;
    ngx_flag_t                social;

    ngx_paste_store_t *status; /* whose metrics this location serves */
} ngx_paste_loc_conf_t;


extern ngx_module_t ngx_http_paste_module;


#endif
