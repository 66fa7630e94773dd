/*
 * Parameters and their files: see setting.h.
 */

#include "net/setting.h"

#include "async/task.h"


#define MAX_FILE 16384


ngx_flag_t
ngx_paste_setting_is(ngx_str_t arg, const char *name, ngx_str_t *value)
{
    ngx_str_t prefix = paste_cstr(name);

    if (!paste_str_starts(arg, prefix)) {
        return 0;
    }

    *value = paste_bytes(arg.data + prefix.len, arg.len - prefix.len);

    return 1;
}


void *
ngx_paste_setting_unknown(ngx_conf_t *cf, ngx_str_t arg)
{
    /* Its value may be a secret. */
    ngx_str_t name = paste_str_split(&arg, '=');

    ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "invalid parameter \"%V\"", &name);

    return NULL;
}


ngx_int_t
ngx_paste_setting_file(ngx_conf_t *cf, ngx_str_t path, ngx_str_t *text)
{
    u_char    buf[MAX_FILE + 1];
    ssize_t   n;
    ngx_fd_t  fd;
    ngx_err_t err;

    if (ngx_conf_full_name(cf->cycle, &path, 1) != NGX_OK) {
        return NGX_ERROR;
    }

    fd = ngx_open_file(path.data, NGX_FILE_RDONLY, NGX_FILE_OPEN, 0);
    n = fd == NGX_INVALID_FILE ? -1 : ngx_read_fd(fd, buf, sizeof(buf));
    err = ngx_errno;

    if (fd != NGX_INVALID_FILE) {
        (void) ngx_close_file(fd);
    }

    if (n == -1) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, err, "cannot read \"%V\"", &path);
        return NGX_ERROR;
    }

    *text = paste_str_trim(paste_bytes(buf, n));

    if (text->len == 0 || n > MAX_FILE) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "\"%V\" is %s", &path,
                           n > MAX_FILE ? "larger than 16k" : "empty");
        return NGX_ERROR;
    }

    *text = ngx_paste_copy(cf->pool, *text);

    return text->data ? NGX_OK : NGX_ERROR;
}


ngx_int_t
ngx_paste_setting_line(ngx_conf_t *cf, ngx_str_t path, ngx_str_t *line)
{
    if (ngx_paste_setting_file(cf, path, line) != NGX_OK) {
        return NGX_ERROR;
    }

    line->len = strcspn((char *) line->data, CRLF);
    *line = paste_str_trim(*line);
    line->data[line->len] = '\0';

    return NGX_OK;
}
