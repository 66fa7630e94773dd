/*
 * paste_rate and paste_quota: whose allowance a request draws on.  Anyone can
 * have a new anonymous identity, so one counts as its address.
 */

#include "http/who.h"


#define ACCOUNT_SCALE 10

/* More than one address may try, so that one alone cannot lock others out. */
#define SUBJECT_SCALE 2


static ngx_str_t
address_of(ngx_connection_t *c)
{
#if (NGX_HAVE_INET6)
    struct in6_addr *in6;

    if (c->sockaddr->sa_family == AF_INET6) {
        in6 = &((struct sockaddr_in6 *) c->sockaddr)->sin6_addr;

        return IN6_IS_ADDR_V4MAPPED(in6) ? paste_bytes(&in6->s6_addr[12], 4)
                                         : paste_bytes(in6->s6_addr, 8);
    }
#endif

    if (c->sockaddr->sa_family == AF_INET) {
        return paste_bytes(&((struct sockaddr_in *) c->sockaddr)->sin_addr, 4);
    }

    return paste_str("local");
}


/* cause is that of the 429; without one the units are taken on credit. */
static ngx_int_t
take(ngx_paste_request_t *pr, const ngx_paste_limit_t *limit, ngx_uint_t scale,
     u_char kind, ngx_str_t subject, uint64_t units, const char *cause)
{
    if (limit == NULL || pr->viewer.admin) {
        return NGX_OK;
    }

    pr->retry_after = ngx_paste_limit_take(pr->store, limit, scale, kind,
                                           subject, units, cause == NULL);

    if (pr->retry_after) {
        return ngx_paste_refuse(pr, NGX_HTTP_TOO_MANY_REQUESTS, NULL, cause);
    }

    return NGX_OK;
}


/* kind is a lower-case letter; its capital is the same for accounts. */
static ngx_int_t
take_from_viewer(ngx_paste_request_t *pr, const ngx_paste_limit_t *limit,
                 u_char kind, uint64_t units, const char *cause)
{
    if (pr->viewer.account == 0 || pr->viewer.anonymous) {
        return take(pr, limit, 1, kind, address_of(pr->r->connection), units,
                    cause);
    }

    return take(pr, limit, ACCOUNT_SCALE, ngx_toupper(kind),
                paste_bytes(&pr->viewer.account, sizeof(int64_t)), units,
                cause);
}


ngx_int_t
ngx_paste_charge_writes(ngx_paste_request_t *pr, ngx_uint_t count)
{
    return take_from_viewer(pr, pr->conf->rate, 'w', count,
                            "too many requests; try again later");
}


void
ngx_paste_owe_writes(ngx_paste_request_t *pr, ngx_uint_t count)
{
    (void) take_from_viewer(pr, pr->conf->rate, 'w', count, NULL);
}


ngx_int_t
ngx_paste_charge_bytes(ngx_paste_request_t *pr, size_t size)
{
    return take_from_viewer(pr, pr->conf->quota, 'b', size,
                            "this is more than is left of the daily quota");
}


ngx_int_t
ngx_paste_charge_guess(ngx_paste_request_t *pr, ngx_str_t subject)
{
    ngx_int_t rc;

    rc = ngx_paste_charge_writes(pr, 1);
    if (rc != NGX_OK) {
        return rc;
    }

    return take(pr, pr->conf->rate, SUBJECT_SCALE, 'g', subject, 1,
                "too many tries at this password; try again later");
}


ngx_int_t
ngx_paste_charge_login(ngx_paste_request_t *pr)
{
    return take(pr, pr->conf->rate, ACCOUNT_SCALE, 'l',
                address_of(pr->r->connection), 1,
                "too many unknown keys from this address; try again later");
}
