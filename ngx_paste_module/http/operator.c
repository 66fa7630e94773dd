/*
 * nginx fills $remote_user from the request whether or not anything checked the
 * password, and a map or a "set" hides where a value came from.  So once the
 * Basic name has been read by anything, paste_user and paste_admin count only
 * if auth_basic itself has let this request in.
 */

#include "http/operator.h"


#define LOGIN_MAX 1024


static bool
basic_name_was_read(ngx_http_request_t *r)
{
    ngx_uint_t                 i;
    ngx_http_variable_t       *v;
    ngx_http_core_main_conf_t *cmcf;

    if (r->headers_in.authorization == NULL) {
        return false;
    }

    if (r->headers_in.user.len) {
        return true;
    }

    /* A subrequest has its own headers_in, but shares the variables. */

    cmcf = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    v = cmcf->variables.elts;

    for (i = 0; i < cmcf->variables.nelts; i++) {
        if (paste_str_equal(v[i].name, paste_str("remote_user"))) {
            return r->variables[i].valid;
        }
    }

    return false;
}


/* Goes by names, as the module has no header and may not be built in. */
static ngx_http_complex_value_t *
auth_basic_setting(ngx_http_request_t *r, ngx_str_t directive)
{
    u_char        *conf;
    ngx_module_t **module;
    ngx_command_t *cmd;

    for (module = ngx_cycle->modules; *module; module++) {
        if (ngx_strcmp((*module)->name, "ngx_http_auth_basic_module") != 0) {
            continue;
        }

        conf = r->loc_conf[(*module)->ctx_index];

        for (cmd = (*module)->commands; cmd->name.len; cmd++) {
            if (paste_str_equal(cmd->name, directive)) {
                return *(ngx_http_complex_value_t **) (conf + cmd->offset);
            }
        }
    }

    return NULL;
}


static bool
auth_basic_has_checked(ngx_http_request_t *r)
{
    ngx_str_t                 value;
    ngx_http_complex_value_t *realm;
    ngx_http_core_loc_conf_t *clcf;

    clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    /* Subrequests skip the access phase. */
    if (r != r->main || clcf->satisfy != NGX_HTTP_SATISFY_ALL) {
        return false;
    }

    realm = auth_basic_setting(r, paste_str("auth_basic"));

    return realm && auth_basic_setting(r, paste_str("auth_basic_user_file"))
           && ngx_http_complex_value(r, realm, &value) == NGX_OK
           && !paste_str_equal(value, paste_str("off"));
}


ngx_int_t
ngx_paste_operator_login(ngx_paste_request_t *pr, ngx_paste_operator_t *login)
{
    ngx_str_t             admin = ngx_null_string;
    ngx_http_request_t   *r = pr->r;
    ngx_paste_loc_conf_t *conf = pr->conf;

    ngx_str_null(&login->name);

    if ((conf->user
         && ngx_http_complex_value(r, conf->user, &login->name) != NGX_OK)
        || (conf->admin
            && ngx_http_complex_value(r, conf->admin, &admin) != NGX_OK))
    {
        return NGX_ERROR;
    }

    login->admin = admin.len != 0 && !paste_str_equal(admin, paste_str("0"));

    if (login->name.len == 0 && !login->admin) {
        return NGX_DECLINED;
    }

    if (basic_name_was_read(r) && !auth_basic_has_checked(r)) {
        ngx_log_error(NGX_LOG_INFO, r->connection->log, 0,
                      "paste_user and paste_admin are ignored, as "
                      "auth_basic has not checked $remote_user");
        return NGX_DECLINED;
    }

    if (login->name.len > LOGIN_MAX || !paste_str_is_text(login->name)) {
        return ngx_paste_refuse(pr, NGX_HTTP_FORBIDDEN, NULL,
                                "the login name is too long, or is not UTF-8");
    }

    return NGX_OK;
}
