/*
 * The commands for accounts, keys and moderation.
 */

#include "client.h"


#define ACCOUNT "name created_at admin suspended"

#define operand(call) paste_cstr((call)->operands[0])


/* Sends the options as fields, and shows these members of the answer. */

static int
ask(invocation_t *call, const char *method, const char *path, paste_str_t last,
    const char *members)
{
    show(call,
         client_call(method, format("%s%s", path, client_escape(last)),
                     call->options),
         members);

    return EXIT_SUCCESS;
}


static void
name_from_operand(invocation_t *call)
{
    if (call->count
        && json_object_set_new(call->options, "name",
                               json_string(call->operands[0])))
    {
        misuse("the name is not valid UTF-8");
    }
}


static int
list_users(invocation_t *call)
{
    show_list(call, "v1/admin/users", ACCOUNT, INT64_MAX);

    return EXIT_SUCCESS;
}


static int
add_user(invocation_t *call)
{
    name_from_operand(call);

    return ask(call, "POST", "v1/users", paste_str(""), "key");
}


static int
change_user(invocation_t *call)
{
    if (json_object_size(call->options) == 0) {
        misuse("nothing to change; see pastectl users set --help");
    }

    return ask(call, "PATCH", "v1/admin/users/", operand(call), ACCOUNT);
}


static int
remove_user(invocation_t *call)
{
    return ask(call, "DELETE", "v1/admin/users/", operand(call), "");
}


/* An account's keys are one page, which takes no limit. */

static int
list_keys(invocation_t *call)
{
    json_t *page = client_call("GET", "v1/keys", call->options), *key;
    size_t  i;

    json_array_foreach(json_object_get(page, "items"), i, key)
    {
        show(call, json_incref(key), "id created_at name");
    }

    json_decref(page);

    return EXIT_SUCCESS;
}


static int
add_key(invocation_t *call)
{
    name_from_operand(call);

    return ask(call, "POST", "v1/keys", paste_str(""), "key");
}


static int
remove_key(invocation_t *call)
{
    return ask(call, "DELETE", "v1/keys/", operand(call), "");
}


static int
take_down(invocation_t *call)
{
    bool undo = json_object_del(call->options, "undo") == 0;

    if (call->count) {
        return ask(call, undo ? "DELETE" : "PUT", "v1/admin/takedowns/",
                   client_id(call->operands[0]), "");
    }

    if (undo || json_object_size(call->options)) {
        misuse("the id is missing");
    }

    show_list(call, "v1/admin/takedowns", "id created_at domain reason",
              INT64_MAX);

    return EXIT_SUCCESS;
}


static int
restored(invocation_t *call)
{
    return ask(call, "POST", "v1/admin/restored", paste_str(""), "");
}


#define USER_OPTION                                                            \
    {                                                                          \
        "user", "u", "NAME", "of this account; for admins"                     \
    }


static const option_t new_user_options[] = {
    PASSWORD_OPTIONS("for signing in"),
    { "admin", 0, NULL, "make it an admin" },
    { 0 },
};

static const option_t user_options[] = {
    PASSWORD_OPTIONS("a new password"),
    { "admin", 0, NULL, "make it an admin" },
    { "no-admin", 0, NULL, "make it an ordinary user", OPTION_FALSE },
    { "suspended", 0, NULL, "suspend it" },
    { "no-suspended", 0, NULL, "end its suspension", OPTION_FALSE },
    { 0 },
};

static const option_t key_options[] = {
    USER_OPTION,
    { 0 },
};

static const option_t new_key_options[] = {
    USER_OPTION,
    { "signature", 0, "TEXT",
      "make this YOURLS signature the key; for admins" },
    { 0 },
};

static const option_t takedown_options[] = {
    { "reason", "r", "TEXT", "why, for the record" },
    { "undo", 0, NULL, "restore the item" },
    { 0 },
};


const command_t admin_commands[] = {
    { "users", "", 0, 0, "List accounts", NULL, list_users },
    { "users add", "NAME", 1, 1, "Make an account, and print its first key",
      new_user_options, add_user },
    { "users set", "NAME", 1, 1, "Change an account", user_options,
      change_user },
    { "users rm", "NAME", 1, 1, "Delete an account and all that it owns", NULL,
      remove_user },

    { "keys", "", 0, 0, "List API keys", key_options, list_keys },
    { "keys add", "[NAME]", 0, 1, "Make a key, and print it", new_key_options,
      add_key },
    { "keys rm", "NUMBER", 1, 1, "Revoke a key", key_options, remove_key },

    { "takedown", "[ID]", 0, 1, "Take an item down, or list the takedowns",
      takedown_options, take_down },
    { "restored", "", 0, 0, "Make every cache forget, after restoring a backup",
      NULL, restored },
    { 0 },
};
