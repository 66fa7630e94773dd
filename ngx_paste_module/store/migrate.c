/*
 * All of sql/ goes to the server as one DO block, so it is one transaction,
 * under a lock that makes nodes starting together take turns.  A node older
 * than the schema leaves the newer functions alone.
 */

#include <ngx_config.h>
#include <ngx_core.h>

#include "model/embedded.h"
#include "model/hash.h"
#include "store/db.h"
#include "store/migrate.h"
#include "store/shared.h"


#define OPENING                                                                \
    "DO $migrate$ DECLARE applied integer := 0; BEGIN"                         \
    " PERFORM pg_advisory_xact_lock(hashtext('paste.migrations'));"            \
    " IF to_regclass('paste.migrations') IS NOT NULL THEN"                     \
    " SELECT max(version) INTO applied FROM paste.migrations; END IF;"

#define MIGRATION " IF applied < %i THEN EXECUTE $file$%V$file$; END IF;"

#define FUNCTIONS_BEGIN                                                        \
    " IF applied > %i OR (SELECT functions FROM paste.state) = '%016xL' THEN"  \
    " RETURN; END IF;"

#define FUNCTIONS " EXECUTE $file$%V$file$;"

#define CLOSING " UPDATE paste.state SET functions = '%016xL'; END $migrate$"

/* More than any of the above adds to its file. */
#define WRAPPING_LEN 512

#define version_of(file) ngx_atoi((u_char *) (file)->name, 3)


static char     *compose(void);
static ngx_int_t migrated(ngx_paste_task_t *task, void *store);


ngx_int_t
ngx_paste_migrate(ngx_paste_task_t *task, ngx_paste_store_t *store)
{
    static ngx_paste_pg_query_t script;

    ngx_paste_op_t *op;

    if (store->shared->migrated || !store->migrate) {
        return migrated(task, store);
    }

    if (script.sql == NULL) {
        script.sql = compose();
    }

    op = script.sql ? ngx_paste_op(task) : NULL;
    if (op == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(task, migrated, store);

    return ngx_paste_await(
        task, op,
        ngx_paste_db_send(store, ngx_paste_db_lane(store, NGX_PASTE_LANE_JOB),
                          &script, ngx_paste_op_done, op));
}


static ngx_int_t
migrated(ngx_paste_task_t *task, void *store)
{
    ((ngx_paste_store_t *) store)->shared->migrated = 1;

    return NGX_OK;
}


static char *
compose(void)
{
    const paste_file_t *file;
    size_t              size = 2 * WRAPPING_LEN;
    uint64_t            checksum = 0;
    ngx_int_t           version = 0;
    u_char             *script, *p;

    for (file = paste_sql_files; file->name != NULL; file++) {
        size += file->content.len + WRAPPING_LEN;
        checksum = paste_hash(file->content, checksum);
    }

    script = ngx_alloc(size, ngx_cycle->log);
    if (script == NULL) {
        return NULL;
    }

    p = ngx_sprintf(script, OPENING);

    for (file = paste_sql_files; file->name && version_of(file) > 0; file++) {
        version = version_of(file);
        p = ngx_sprintf(p, MIGRATION, version, &file->content);
    }

    p = ngx_sprintf(p, FUNCTIONS_BEGIN, version, checksum);

    for (/* void */; file->name != NULL; file++) {
        p = ngx_sprintf(p, FUNCTIONS, &file->content);
    }

    ngx_sprintf(p, CLOSING "%Z", checksum);

    return (char *) script;
}
