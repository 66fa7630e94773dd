/*
 * Calls in rounds: see rounds.h.
 */

#include "http/rounds.h"


static ngx_int_t
end_round(ngx_paste_request_t *pr)
{
    int        rc;
    json_t    *result;
    ngx_str_t *text = pr->task.result;

    if (text == NULL || !paste_str_starts(*text, paste_str("{\"again\":"))) {
        return NGX_OK;
    }

    result = json_loadb((const char *) text->data, text->len, 0, NULL);
    rc = json_object_update(pr->args, json_object_get(result, "again"));
    json_decref(result);

    return rc == 0 ? ngx_paste_call_rounds(pr) : NGX_ERROR;
}


ngx_int_t
ngx_paste_call_rounds(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, end_round);

    return ngx_paste_call(pr, pr->route->sql, pr->args);
}


ngx_int_t
ngx_paste_rounds_handler(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, ngx_paste_call_forward);

    return ngx_paste_call_rounds(pr);
}
