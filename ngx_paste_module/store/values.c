/*
 * Values in PostgreSQL's binary format: see db.h.
 */

#include <ngx_config.h>
#include <ngx_core.h>

#include "model/json.h"
#include "store/db.h"


#define ARRAY_HEADER_LEN (5 * 4)


static u_char *
put_int4(u_char *p, uint32_t value)
{
    value = htonl(value);

    return ngx_cpymem(p, &value, 4);
}


ngx_str_t
ngx_paste_db_int8(u_char buf[8], int64_t value)
{
    put_int4(put_int4(buf, (uint64_t) value >> 32), (uint32_t) value);

    return paste_bytes(buf, 8);
}


ngx_str_t
ngx_paste_db_bool(ngx_flag_t value)
{
    return value ? paste_str("\1") : paste_str("\0");
}


ngx_str_t
ngx_paste_db_json(ngx_pool_t *pool, const json_t *value)
{
    paste_pool_t memory = ngx_paste_model_pool(pool);

    return paste_json_dump(&memory, value);
}


ngx_int_t
ngx_paste_db_array(ngx_paste_db_array_t *array, ngx_pool_t *pool,
                   ngx_uint_t oid, ngx_uint_t count, size_t bytes)
{
    u_char *p;

    p = ngx_pnalloc(pool, ARRAY_HEADER_LEN + count * 4 + bytes);
    if (p == NULL) {
        return NGX_ERROR;
    }

    array->start = p;

    p = put_int4(p, 1); /* dimensions */
    p = put_int4(p, 1); /* may have NULLs */
    p = put_int4(p, oid);
    p = put_int4(p, count);
    p = put_int4(p, 1); /* the first subscript */

    array->last = p;

    return NGX_OK;
}


void
ngx_paste_db_array_add(ngx_paste_db_array_t *array, ngx_str_t value)
{
    if (value.data == NULL) {
        array->last = put_int4(array->last, (uint32_t) -1);
        return;
    }

    array->last = put_int4(array->last, value.len);
    array->last = ngx_cpymem(array->last, value.data, value.len);
}


ngx_str_t
ngx_paste_db_bytes(const PGresult *result, int row, int column)
{
    return paste_bytes(PQgetvalue(result, row, column),
                       PQgetlength(result, row, column));
}


int64_t
ngx_paste_db_number(const PGresult *result, int row, int column)
{
    return ngx_paste_db_to_number(ngx_paste_db_bytes(result, row, column));
}


int64_t
ngx_paste_db_to_number(ngx_str_t value)
{
    size_t   i;
    uint64_t number;

    number = value.len && (value.data[0] & 0x80) ? UINT64_MAX : 0;

    for (i = 0; i < value.len; i++) {
        number = number << 8 | value.data[i];
    }

    return (int64_t) number;
}
