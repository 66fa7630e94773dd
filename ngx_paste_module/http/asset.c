/*
 * Assets share one version, so that scripts can import each other by relative
 * names and still be cached for good.  A worker compresses each one when it is
 * first asked for.
 */

#include "http/asset.h"
#include "http/response.h"
#include "model/hash.h"
#include "model/media.h"


#define VERSION_LEN 12


typedef struct {
    ngx_str_t gzip; /* empty where it would not help */
    unsigned  tried : 1;
} asset_t;


static ngx_int_t send_asset(ngx_paste_request_t *pr);


/* A paste's page needs them as much as the others do. */
const ngx_paste_route_t ngx_paste_asset_routes[] = {
    { NGX_HTTP_GET, "-/assets/{version}/{file...}",
      NGX_PASTE_GROUP_READ | NGX_PASTE_GROUP_UI, NGX_PASTE_PUBLIC,
      .dialect = &ngx_paste_dialect_form, .handler = send_asset },
    { 0 },
};


static const struct {
    const char *extension;
    ngx_str_t   type;
} types[] = {
    { ".js", ngx_string("text/javascript; charset=utf-8") },
    { ".css", ngx_string("text/css; charset=utf-8") },
    { ".svg", ngx_string("image/svg+xml") },
    { ".json", ngx_string("application/json") },
};

static u_char   version[VERSION_LEN];
static asset_t *assets; /* one for each of paste_web_files */


ngx_int_t
ngx_paste_assets_init(ngx_cycle_t *cycle)
{
    uint64_t            hash = 0;
    const paste_file_t *file;

    for (file = paste_web_files; file->name; file++) {
        hash = paste_hash(paste_cstr(file->name), hash);
        hash = paste_hash(file->content, hash);
    }

    ngx_snprintf(version, VERSION_LEN, "%016xL", hash);

    assets =
        ngx_pcalloc(cycle->pool, (file - paste_web_files) * sizeof(asset_t));

    return assets ? NGX_OK : NGX_ERROR;
}


ngx_str_t
ngx_paste_assets_version(void)
{
    return paste_bytes(version, VERSION_LEN);
}


const paste_file_t *
ngx_paste_web_file(ngx_str_t folder, ngx_str_t name)
{
    ngx_str_t           path;
    const paste_file_t *file;

    for (file = paste_web_files; file->name; file++) {
        path = paste_cstr(file->name);

        if (paste_str_equal(paste_str_split(&path, '/'), folder)
            && paste_str_equal(path, name))
        {
            return file;
        }
    }

    return NULL;
}


static ngx_str_t
type_of(const paste_file_t *file)
{
    ngx_uint_t  i;
    const char *extension = strrchr(file->name, '.');

    for (i = 0; extension && i < paste_countof(types); i++) {
        if (ngx_strcmp(extension, types[i].extension) == 0) {
            return types[i].type;
        }
    }

    return paste_str("text/plain; charset=utf-8");
}


static ngx_str_t
gzip_of(const paste_file_t *file)
{
    asset_t     *asset = &assets[file - paste_web_files];
    paste_pool_t pool = ngx_paste_model_pool(ngx_cycle->pool);

    if (!asset->tried && !paste_media_gzip(&pool, file->content, &asset->gzip))
    {
        asset->gzip.len = 0;
    }

    asset->tried = 1;

    return asset->gzip;
}


static ngx_int_t
send_asset(ngx_paste_request_t *pr)
{
    ngx_str_t           body;
    const paste_file_t *file;

    file = ngx_paste_web_file(paste_str("assets"), pr->params[1]);
    if (file == NULL) {
        return ngx_paste_refuse(pr, NGX_HTTP_NOT_FOUND, NULL, "no such file");
    }

    /* During an upgrade, another release's page gets ours, but not to keep. */

    if (paste_str_equal(pr->params[0], ngx_paste_assets_version())) {
        pr->cache_control = paste_str("public, max-age=31536000, immutable");
    }

    body = file->content;

    if (ngx_paste_add_header(pr, paste_str("Vary"),
                             paste_str("Accept-Encoding"))
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (ngx_http_gzip_ok(pr->r) == NGX_OK && gzip_of(file).len) {
        body = gzip_of(file);

        if (ngx_paste_set_gzip(pr) != NGX_OK) {
            return NGX_ERROR;
        }
    }

    return ngx_paste_send(pr, NGX_HTTP_OK, type_of(file), body);
}
