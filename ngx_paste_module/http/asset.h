/*
 * The embedded files that pages load.
 */

#ifndef NGX_PASTE_ASSET_H
#define NGX_PASTE_ASSET_H


#include "http/request.h"
#include "model/embedded.h"


extern const ngx_paste_route_t ngx_paste_asset_routes[];


ngx_int_t ngx_paste_assets_init(ngx_cycle_t *cycle);

/* Stands for the content of them all, and is part of their URLs. */
ngx_str_t ngx_paste_assets_version(void);

/* The embedded file that has this name in this folder of web/; or NULL. */
const paste_file_t *ngx_paste_web_file(ngx_str_t folder, ngx_str_t name);


#endif
