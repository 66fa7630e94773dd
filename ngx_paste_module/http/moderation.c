/*
 * Reports, takedowns and blocked domains.
 */

#include "http/listings.h"
#include "http/rounds.h"
#include "model/host.h"


#define REASON_MAX 2000


/* Spells the domain as the hosts of targets are spelt: as a browser would. */
static ngx_int_t
call_on_domain(ngx_paste_request_t *pr)
{
    paste_host_t  host;
    paste_error_t error;

    if (!paste_host_parse(&pr->task.memory, pr->params[0], &host, &error)
        || host.reached.len == 0 || host.reached.data[0] == '.'
        || host.reached.data[0] == '*')
    {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "domain",
                                "must be a name such as example.com, which "
                                "covers its subdomains, or an IP address");
    }

    if (json_object_set_new(pr->args, "domain", paste_json_string(host.reached))
        != 0)
    {
        return NGX_ERROR;
    }

    return ngx_paste_rounds_handler(pr);
}


static const paste_field_t new_report[] = {
    { "id", &paste_type_slug, PASTE_REQUIRED },
    { "reason", &paste_type_prose, PASTE_REQUIRED, 1, REASON_MAX },
    { 0 },
};

static const paste_field_t grounds[] = {
    { "reason", &paste_type_prose, .max = REASON_MAX },
    { 0 },
};


const ngx_paste_route_t ngx_paste_moderation_routes[] = {

    { NGX_HTTP_POST, "v1/reports", NGX_PASTE_GROUP_API, NGX_PASTE_ANYONE,
      NGX_PASTE_RATED, .fields = new_report,
      .sql = NGX_PASTE_CALL("create_report"), .status = NGX_HTTP_CREATED,
      .summary = "Report a link or a paste to the admins",
      .answer = "NewReport" },

    { NGX_HTTP_GET, "v1/admin/reports", NGX_PASTE_GROUP_API, NGX_PASTE_ADMIN,
      .fields = ngx_paste_page_fields, .sql = NGX_PASTE_CALL("list_reports"),
      .summary = "List open reports, newest first", .answer = "ReportPage" },

    { NGX_HTTP_DELETE, "v1/admin/reports/{number}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, .fields = ngx_paste_no_fields,
      .sql = NGX_PASTE_CALL("dismiss_report"), .status = NGX_HTTP_NO_CONTENT,
      .summary = "Dismiss a report" },

    { NGX_HTTP_GET, "v1/admin/takedowns", NGX_PASTE_GROUP_API, NGX_PASTE_ADMIN,
      .fields = ngx_paste_page_fields, .sql = NGX_PASTE_CALL("list_takedowns"),
      .summary = "List takedowns, newest first", .answer = "TakedownPage" },

    { NGX_HTTP_PUT, "v1/admin/takedowns/{id}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, NGX_PASTE_REVOKES, .fields = grounds,
      .sql = NGX_PASTE_CALL("create_takedown"),
      .summary = "Take down a link or a paste", .answer = "Takedown" },

    { NGX_HTTP_DELETE, "v1/admin/takedowns/{id}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, NGX_PASTE_REVOKES, .fields = ngx_paste_no_fields,
      .sql = NGX_PASTE_CALL("delete_takedown"), .status = NGX_HTTP_NO_CONTENT,
      .summary = "Restore a link or a paste" },

    { NGX_HTTP_GET, "v1/admin/domains", NGX_PASTE_GROUP_API, NGX_PASTE_ADMIN,
      .fields = ngx_paste_page_fields, .sql = NGX_PASTE_CALL("list_domains"),
      .summary = "List blocked domains", .answer = "DomainPage" },

    { NGX_HTTP_PUT, "v1/admin/domains/{domain}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, NGX_PASTE_REVOKES, .fields = grounds,
      .handler = call_on_domain, .sql = NGX_PASTE_CALL("block_domain"),
      .summary = "Block a domain, and take down the links to it",
      .answer = "Domain" },

    { NGX_HTTP_DELETE, "v1/admin/domains/{domain}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, NGX_PASTE_REVOKES, .fields = ngx_paste_no_fields,
      .handler = call_on_domain, .sql = NGX_PASTE_CALL("unblock_domain"),
      .status = NGX_HTTP_NO_CONTENT,
      .summary = "Unblock a domain, and restore the links to it" },

    { NGX_HTTP_POST, "v1/admin/restored", NGX_PASTE_GROUP_API, NGX_PASTE_ADMIN,
      NGX_PASTE_REVOKES, .fields = ngx_paste_no_fields,
      .sql = NGX_PASTE_CALL("restored"), .status = NGX_HTTP_NO_CONTENT,
      .summary = "Make every cache forget, after restoring a backup" },

    { 0 },
};
