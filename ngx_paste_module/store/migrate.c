/*
 * All of sql/ goes to the server as one DO block, so it is one transaction,
 * under a lock that makes nodes starting together take turns.  A node older
 * than the schema leaves the newer functions alone.
 *
 * The shared zone remembers which script has run, so a reload that brings
 * another module, or turns "migrate" on, runs its own.
 */

#include <ngx_config.h>
#include <ngx_core.h>

#include "model/embedded.h"
#include "model/hash.h"
#include "store/db.h"
#include "store/migrate.h"
#include "store/shared.h"


/* Any other encoding would refuse some text, and with it a whole batch. */
#define OPENING                                                                \
    "DO $migrate$ DECLARE applied integer := 0; BEGIN"                         \
    " IF getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN"              \
    " RAISE 'the encoding of the database is %%, and must be UTF8',"           \
    " getdatabaseencoding(); END IF;"

#define LOCK " PERFORM pg_advisory_xact_lock(hashtext('paste.migrations'));"

#define FIND_VERSION                                                           \
    " IF to_regclass('paste.migrations') IS NOT NULL THEN"                     \
    " SELECT max(version) INTO applied FROM paste.migrations; END IF;"

#define MIGRATION " IF applied < %i THEN EXECUTE $file$%V$file$; END IF;"

#define FUNCTIONS_BEGIN                                                        \
    " IF applied > %i OR (SELECT functions FROM paste.state) = '%016xL' THEN"  \
    " RETURN; END IF;"

#define FUNCTIONS " EXECUTE $file$%V$file$;"

#define CLOSING " UPDATE paste.state SET functions = '%016xL'; END $migrate$"

/* All that "migrate off" does. */
#define CHECK                                                                  \
    " IF applied < %i THEN RAISE 'the schema is at version %%, this module"    \
    " needs %i, and \"migrate\" is off', applied; END IF; END $migrate$"

/* More than any of the above adds to its file. */
#define WRAPPING_LEN 512

#define version_of(file) ngx_atoi((u_char *) (file)->name, 3)


typedef struct {
    ngx_paste_pg_query_t query;
    ngx_atomic_uint_t    mark; /* in shared->migrated; never 0 */
} script_t;


static ngx_int_t migrated(ngx_paste_task_t *task, void *data);
static ngx_int_t compose(void);


static script_t apply, check;

#define script_of(store) ((store)->migrate ? &apply : &check)


ngx_int_t
ngx_paste_migrate(ngx_paste_task_t *task, ngx_paste_store_t *store)
{
    script_t       *script = script_of(store);
    ngx_paste_op_t *op;

    if (script->mark == 0 && compose() != NGX_OK) {
        return NGX_ERROR;
    }

    /* A worker on its way out leaves the mark to its successors. */

    if (store->shared->migrated == script->mark
        || (store->shared->migrated && ngx_exiting))
    {
        return NGX_OK;
    }

    op = ngx_paste_op(task);
    if (op == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(task, migrated, store);

    return ngx_paste_await(
        task, op,
        ngx_paste_db_send(store, ngx_paste_db_lane(store, NGX_PASTE_LANE_JOB),
                          &script->query, ngx_paste_op_done, op));
}


static ngx_int_t
migrated(ngx_paste_task_t *task, void *data)
{
    ngx_paste_store_t *store = data;

    store->shared->migrated = script_of(store)->mark;

    return NGX_OK;
}


static void
set_script(script_t *script, u_char *sql, u_char *last)
{
    *last = '\0';

    script->query.sql = (char *) sql;
    script->mark = paste_hash(paste_bytes(sql, last - sql), 0) | 1;
}


static ngx_int_t
compose(void)
{
    const paste_file_t *file;
    size_t              size = 4 * WRAPPING_LEN;
    uint64_t            checksum = 0;
    ngx_int_t           version = 0;
    u_char             *sql, *p;

    for (file = paste_sql_files; file->name != NULL; file++) {
        size += file->content.len + WRAPPING_LEN;
        checksum = paste_hash(file->content, checksum);
    }

    sql = ngx_alloc(size, ngx_cycle->log);
    if (sql == NULL) {
        return NGX_ERROR;
    }

    p = ngx_sprintf(sql, OPENING LOCK FIND_VERSION);

    for (file = paste_sql_files; file->name && version_of(file) > 0; file++) {
        version = version_of(file);
        p = ngx_sprintf(p, MIGRATION, version, &file->content);
    }

    p = ngx_sprintf(p, FUNCTIONS_BEGIN, version, checksum);

    for (/* void */; file->name != NULL; file++) {
        p = ngx_sprintf(p, FUNCTIONS, &file->content);
    }

    p = ngx_sprintf(p, CLOSING, checksum);
    set_script(&apply, sql, p++);

    set_script(&check, p,
               ngx_sprintf(p, OPENING FIND_VERSION CHECK, version, version));

    return NGX_OK;
}
