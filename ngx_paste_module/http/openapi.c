/*
 * The OpenAPI document of a location.  Its paths and inputs come from the route
 * and field tables, the answers from web/schemas/, and the rest from
 * web/openapi.json.
 *
 * Jansson's setters take NULL and fail on it, so a step that runs out of memory
 * fails the next, and only the last has to be checked.
 */

#include "http/response.h"
#include "model/embedded.h"


#define SCHEMAS "#/components/schemas/"


static json_t *
one_of(json_t *a, json_t *b)
{
    return json_pack("{s:[oo]}", "anyOf", a, b);
}


static json_t *
reference(const char *schema)
{
    return json_pack("{s:s+}", "$ref", SCHEMAS, schema);
}


static json_t *
batch_of(json_t *schema)
{
    return json_pack("{s:s, s:i, s:o}", "type", "array", "maxItems",
                     NGX_PASTE_ARRAY_MAX, "items", schema);
}


/* Returns object, or frees it and returns NULL. */
static json_t *
with(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) != 0) {
        json_decref(object);
        return NULL;
    }

    return object;
}


static json_t *
appended(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0) {
        json_decref(array);
        return NULL;
    }

    return array;
}


static json_t *
field_schema(const paste_field_t *field)
{
    bool      number;
    json_t   *schema, *choices;
    ngx_str_t rest;

    schema = json_loads(field->type->schema, 0, NULL);
    number = field->type == &paste_type_integer;

    /* Our limit is in bytes, so it bounds the characters only from above. */

    if (field->max) {
        schema = with(schema, number ? "maximum" : "maxLength",
                      json_integer(field->max));
    }

    if (number) {
        schema = with(schema, "minimum", json_integer(field->min));
    }

    if (field->choices) {
        choices = json_array();

        for (rest = paste_cstr(field->choices); rest.len;) {
            choices = appended(choices,
                               paste_json_string(paste_str_split(&rest, ' ')));
        }

        schema = with(schema, "enum", choices);
    }

    if (field->flags & PASTE_NULLABLE) {
        schema = one_of(schema, json_pack("{s:s}", "type", "null"));
    }

    return schema;
}


/* Appends each field as a query parameter. */
static json_t *
add_fields(json_t *parameters, const paste_field_t *field)
{
    for (/* void */; field && (field->name || field->include); field++) {
        if (field->include) {
            parameters = add_fields(parameters, field->include);
            continue;
        }

        parameters = appended(parameters,
                              json_pack("{s:s, s:s, s:b, s:o}", "name",
                                        field->name, "in", "query", "required",
                                        (int) (field->flags & PASTE_REQUIRED),
                                        "schema", field_schema(field)));
    }

    return parameters;
}


static json_t *
body_schema(const paste_field_t *fields)
{
    size_t  i;
    json_t *parameters, *parameter, *name, *properties, *required;

    parameters = add_fields(json_array(), fields);
    if (parameters == NULL) {
        return NULL;
    }

    properties = json_object();
    required = json_array();

    for (i = 0; i < json_array_size(parameters); i++) {
        parameter = json_array_get(parameters, i);
        name = json_object_get(parameter, "name");

        properties = with(properties, json_string_value(name),
                          json_incref(json_object_get(parameter, "schema")));

        if (paste_arg_flag(parameter, "required")) {
            required = appended(required, json_incref(name));
        }
    }

    json_decref(parameters);

    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties",
                     properties, "required", required, "additionalProperties",
                     false);
}


static json_t *
request_body(const ngx_paste_route_t *route)
{
    json_t *schema;

    schema = body_schema(route->fields);

    if (route->flags & NGX_PASTE_ARRAY) {
        schema = one_of(json_incref(schema), batch_of(schema));
    }

    return json_pack("{s:{s:{s:o}}}", "content", "application/json", "schema",
                     schema);
}


/* Each result of an array is an answer with its own status, or an error. */
static json_t *
answer_schema(const ngx_paste_route_t *route)
{
    json_t *result;

    if (!(route->flags & NGX_PASTE_ARRAY)) {
        return reference(route->answer);
    }

    result = json_pack("{s:[oo]}", "allOf", reference(route->answer),
                       reference("Status"));

    return one_of(reference(route->answer),
                  batch_of(one_of(result, reference("Error"))));
}


static json_t *
response(const ngx_paste_route_t *route, ngx_uint_t status)
{
    json_t *described;

    described =
        json_pack("{s:s}", "description", ngx_paste_status_title(status));

    if (route->answer == NULL) {
        return described;
    }

    return with(described, "content",
                json_pack("{s:{s:o}}", "application/json", "schema",
                          answer_schema(route)));
}


static json_t *
responses(const ngx_paste_route_t *route)
{
    u_char     code[NGX_INT_T_LEN + 1];
    json_t    *all;
    ngx_uint_t status;

    status = route->status ? route->status : NGX_HTTP_OK;
    ngx_sprintf(code, "%ui%Z", status);

    all = json_pack("{s:o, s:{s:s}}", code, response(route, status), "default",
                    "$ref", "#/components/responses/Error");

    /* A link may have existed already. */

    if (route->access == NGX_PASTE_CREATOR
        && paste_field_find(route->fields, paste_str("content")) == NULL)
    {
        all = with(all, "200", response(route, NGX_HTTP_OK));
    }

    return all;
}


static json_t *
path_parameters(const ngx_paste_route_t *route)
{
    json_t     *parameters;
    const char *p;

    parameters = json_array();

    for (p = strchr(route->path, '{'); p; p = strchr(p + 1, '{')) {
        parameters =
            appended(parameters,
                     json_pack("{s:s%, s:s, s:b, s:{s:s}}", "name", p + 1,
                               strcspn(p + 1, ".}"), "in", "path", "required",
                               true, "schema", "type", "string"));
    }

    return parameters;
}


static json_t *
operation(ngx_paste_request_t *pr, const ngx_paste_route_t *route)
{
    bool    open;
    json_t *described, *parameters;

    open = route->access <= NGX_PASTE_ANYONE
           || (route->access == NGX_PASTE_CREATOR && pr->conf->anyone_creates);

    described = json_pack("{s:s, s:o}", "summary", route->summary, "responses",
                          responses(route));

    if (open) {
        described = with(described, "security",
                         json_pack("[{}{s:[]}{s:[]}]", "key", "cookie"));
    }

    parameters = path_parameters(route);

    if (route->method & (NGX_HTTP_GET | NGX_HTTP_DELETE)) {
        parameters = add_fields(parameters, route->fields);

    } else if (route->fields && route->fields != ngx_paste_no_fields) {
        described = with(described, "requestBody", request_body(route));
    }

    return with(described, "parameters", parameters);
}


/* OpenAPI has the methods in lower case. */
static json_t *
with_operation(json_t *paths, ngx_paste_request_t *pr,
               const ngx_paste_route_t *route)
{
    u_char      method[sizeof("delete")];
    json_t     *item;
    const char *path, *name = ngx_paste_method_name(route->method);

    ngx_strlow(method, (u_char *) name, ngx_strlen(name) + 1);

    path = paste_format(&pr->task.memory, "/%s", route->path);
    item = json_incref(json_object_get(paths, path));

    return with(paths, path,
                with(item ? item : json_object(), (char *) method,
                     operation(pr, route)));
}


/* Routes that do not speak JSON are only named. */
static json_t *
with_routes(json_t *document, ngx_paste_request_t *pr)
{
    json_t                  *paths = json_object(), *others = json_array();
    ngx_uint_t               i;
    const ngx_paste_route_t *route;

    for (i = 0; (route = ngx_paste_route_at(i)) != NULL; i++) {
        if (!(route->group & pr->conf->groups)
            || (route->flags & NGX_PASTE_SOCIAL && !pr->conf->social))
        {
            continue;
        }

        if (route->group == NGX_PASTE_GROUP_API) {
            paths = with_operation(paths, pr, route);

        } else {
            others = appended(others,
                              json_sprintf("%s /%s",
                                           ngx_paste_method_name(route->method),
                                           route->path));
        }
    }

    return with(with(document, "paths", paths), "x-other-routes", others);
}


/* The members of all the embedded files whose names start so. */
static json_t *
embedded(ngx_str_t prefix)
{
    json_t             *all;
    const paste_file_t *file;

    all = json_object();

    for (file = paste_web_files; file->name; file++) {
        if (paste_str_starts(paste_cstr(file->name), prefix)
            && json_object_update_new(
                   all, json_loads((const char *) file->content.data, 0, NULL))
                   != 0)
        {
            json_decref(all);
            return NULL;
        }
    }

    return all;
}


static ngx_int_t
send_document(ngx_paste_request_t *pr)
{
    json_t   *document, *components;
    ngx_str_t base;

    base = ngx_paste_base_url(pr);
    if (base.data == NULL) {
        return NGX_ERROR;
    }

    document = embedded(paste_str("openapi.json"));

    components = with(json_incref(json_object_get(document, "components")),
                      "schemas", embedded(paste_str("schemas/")));

    document = with(document, "components", components);
    document = with(document, "servers",
                    json_pack("[{s:s%}]", "url", base.data, base.len - 1));

    return ngx_paste_send_json(pr, NGX_HTTP_OK, with_routes(document, pr));
}


const ngx_paste_route_t ngx_paste_openapi_routes[] = {

    { NGX_HTTP_GET, "v1/openapi.json", NGX_PASTE_GROUP_API, NGX_PASTE_PUBLIC,
      .handler = send_document, .summary = "Describe this API",
      .answer = "OpenAPI" },

    { 0 },
};
