/*
 * The location directives that nginx has no ready-made parser for.
 */

#ifndef NGX_PASTE_DIRECTIVES_H
#define NGX_PASTE_DIRECTIVES_H


#include "http/conf.h"


char *ngx_paste_set_store(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_status(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_site(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_base_url(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_rate(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_quota(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_expiry(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_id_length(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_edge_ttl(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_set_schemes(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
char *ngx_paste_check_max_size(ngx_conf_t *cf, void *post, void *data);

void *ngx_paste_create_loc_conf(ngx_conf_t *cf);
char *ngx_paste_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child);


#endif
