/*
 * A directive's "name=value" parameters, and the small files that they name.
 */

#ifndef NGX_PASTE_SETTING_H
#define NGX_PASTE_SETTING_H


#include <ngx_config.h>
#include <ngx_core.h>


/* If arg starts with name, such as "region=", leaves the rest in value. */
ngx_flag_t ngx_paste_setting_is(ngx_str_t arg, const char *name,
                                ngx_str_t *value);

/* Logs that arg is no parameter of the directive, and returns NULL. */
void *ngx_paste_setting_unknown(ngx_conf_t *cf, ngx_str_t arg);

/*
 * Reads a file of secrets, without its outer white space and with a NUL after
 * it.  path is relative to the configuration.  Logs the cause of a failure.
 */
ngx_int_t ngx_paste_setting_file(ngx_conf_t *cf, ngx_str_t path,
                                 ngx_str_t *text);

/* The same, for the file's first line alone. */
ngx_int_t ngx_paste_setting_line(ngx_conf_t *cf, ngx_str_t path,
                                 ngx_str_t *line);


#endif
