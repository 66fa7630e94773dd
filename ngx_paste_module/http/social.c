/*
 * The routes of paste_social: follows, feeds and comments.  Each is one SQL
 * function; those of comments are reached only through their paste's guards.
 */

#include "http/call.h"
#include "http/item.h"
#include "http/listings.h"
#include "http/view.h"


#define MAX_COMMENT 10000
#define MAX_REASON  2000

/* Of comments: 2 MB of text at most. */
#define MAX_PAGE 200

/* A slug of 64 letters, a dot and a number. */
#define MAX_COMMENT_ID 300

/* A rank and a number for each level of a thread. */
#define MAX_CURSOR 2560


static ngx_int_t find_paste(ngx_paste_request_t *pr);


static const paste_field_t thread_fields[] = {
    { "sort", &paste_type_choice, .choices = "old top controversial" },
    { "parent", &paste_type_text, .max = MAX_COMMENT_ID },
    { "cursor", &paste_type_text, .max = MAX_CURSOR },
    { "limit", &paste_type_integer, .min = 1, .max = MAX_PAGE },
    { 0 },
};

static const paste_field_t comment_fields[] = {
    { "text", &paste_type_prose, PASTE_REQUIRED, 1, MAX_COMMENT },
    { "parent", &paste_type_text, .max = MAX_COMMENT_ID },
    { 0 },
};

static const paste_field_t vote_fields[] = {
    { "value", &paste_type_integer, PASTE_REQUIRED, -1, 1 },
    { 0 },
};

static const paste_field_t report_fields[] = {
    { "reason", &paste_type_prose, PASTE_REQUIRED, 1, MAX_REASON },
    { 0 },
};

static const paste_field_t flagged_fields[] = {
    { "state", &paste_type_choice, .choices = "reported taken_down" },
    { .include = ngx_paste_page_fields },
    { 0 },
};


#define READ(path, access, taken, function)                                    \
    NGX_HTTP_GET, path, NGX_PASTE_GROUP_API, access, NGX_PASTE_SOCIAL,         \
        .fields = taken, .sql = NGX_PASTE_CALL(function)

#define WRITE(method, path, access, taken, function, success)                  \
    NGX_HTTP_##method, path, NGX_PASTE_GROUP_API, access,                      \
        NGX_PASTE_SOCIAL | NGX_PASTE_RATED,                                    \
        .fields = taken, .sql = NGX_PASTE_CALL(function), .status = success

#define PAGE(path)                                                             \
    NGX_HTTP_GET, path, NGX_PASTE_GROUP_UI, NGX_PASTE_ANYONE,                  \
        NGX_PASTE_SOCIAL, &ngx_paste_dialect_form,                             \
        .handler = ngx_paste_view_handler


const ngx_paste_route_t ngx_paste_social_routes[] = {
    { READ("v1/users/{name}", NGX_PASTE_ANYONE, ngx_paste_no_fields,
           "get_profile"),
      .summary = "A user's profile", .answer = "Profile" },

    { READ("v1/users/{name}/followers", NGX_PASTE_ANYONE, ngx_paste_page_fields,
           "list_followers"),
      .summary = "Who follows a user", .answer = "MemberPage" },

    { READ("v1/users/{name}/following", NGX_PASTE_ANYONE, ngx_paste_page_fields,
           "list_following"),
      .summary = "Whom a user follows", .answer = "MemberPage" },

    { READ("v1/users/{name}/pastes", NGX_PASTE_ANYONE, ngx_paste_page_fields,
           "list_posts"),
      .summary = "A user's pastes that you may see", .answer = "PostPage" },

    { WRITE(PUT, "v1/following/{name}", NGX_PASTE_USER, ngx_paste_no_fields,
            "follow", 204),
      .summary = "Follow a user" },

    { WRITE(DELETE, "v1/following/{name}", NGX_PASTE_USER, ngx_paste_no_fields,
            "unfollow", 204),
      .summary = "Stop following a user" },

    { READ("v1/friends", NGX_PASTE_USER, ngx_paste_page_fields, "list_friends"),
      .summary = "Your close friends", .answer = "MemberPage" },

    { WRITE(PUT, "v1/friends/{name}", NGX_PASTE_USER, ngx_paste_no_fields,
            "befriend", 204),
      .summary = "Let a user read your friends-only pastes" },

    { WRITE(DELETE, "v1/friends/{name}", NGX_PASTE_USER, ngx_paste_no_fields,
            "unfriend", 204),
      .summary = "Remove a close friend" },

    { READ("v1/feed", NGX_PASTE_USER, ngx_paste_page_fields, "get_feed"),
      .summary = "The pastes of those you follow", .answer = "PostPage" },

    { READ("v1/pastes/{id}/comments", NGX_PASTE_ANYONE, thread_fields,
           "list_comments"),
      .handler = find_paste, .summary = "A paste's comments, depth first",
      .answer = "CommentPage" },

    { WRITE(POST, "v1/pastes/{id}/comments", NGX_PASTE_USER, comment_fields,
            "add_comment", 201),
      .handler = find_paste, .summary = "Comment or reply",
      .answer = "Comment" },

    { READ("v1/comments/{comment}", NGX_PASTE_ANYONE, ngx_paste_no_fields,
           "get_comment"),
      .handler = find_paste, .summary = "One comment", .answer = "Comment" },

    { WRITE(DELETE, "v1/comments/{comment}", NGX_PASTE_USER,
            ngx_paste_no_fields, "delete_comment", 204),
      .handler = find_paste, .summary = "Delete a comment, not its replies" },

    { WRITE(PUT, "v1/comments/{comment}/vote", NGX_PASTE_USER, vote_fields,
            "vote", 200),
      .handler = find_paste, .summary = "Cast, change or withdraw your vote",
      .answer = "Comment" },

    { WRITE(POST, "v1/comments/{comment}/reports", NGX_PASTE_ANYONE,
            report_fields, "report_comment", 204),
      .handler = find_paste, .summary = "Report a comment" },

    { READ("v1/admin/comments", NGX_PASTE_ADMIN, flagged_fields,
           "list_flagged_comments"),
      .summary = "Comments that are reported, or taken down",
      .answer = "FlaggedCommentPage" },

    { WRITE(DELETE, "v1/admin/comments/{comment}/reports", NGX_PASTE_ADMIN,
            ngx_paste_no_fields, "dismiss_comment_reports", 204),
      .summary = "Dismiss a comment's reports" },

    { WRITE(PUT, "v1/admin/comments/{comment}/takedown", NGX_PASTE_ADMIN,
            ngx_paste_no_fields, "take_down_comment", 204),
      .summary = "Take a comment down" },

    { WRITE(DELETE, "v1/admin/comments/{comment}/takedown", NGX_PASTE_ADMIN,
            ngx_paste_no_fields, "restore_comment", 204),
      .summary = "Restore a comment" },

    { PAGE("-/feed") },
    { PAGE("-/profile/{name}") },
    { PAGE("-/flagged") },

    { 0 },
};


/* The time tells this paste from a later one under the same slug. */
static ngx_int_t
call_on_paste(ngx_paste_request_t *pr)
{
    const paste_item_t *item = &pr->lookup.item;

    if (json_object_set_new(pr->args, "paste", paste_json_string(item->key))
        || json_object_set_new(pr->args, "paste_at",
                               json_integer(item->created_at)))
    {
        return NGX_ERROR;
    }

    return ngx_paste_call_handler(pr);
}


static ngx_int_t
open_paste(ngx_paste_request_t *pr)
{
    /* Opening it would burn it. */

    if (pr->lookup.item.max_uses) {
        return ngx_paste_refuse(pr, NGX_HTTP_CONFLICT, NULL,
                                "a paste that burns after reading has no "
                                "comments");
    }

    ngx_paste_next(pr, call_on_paste);

    return ngx_paste_open(pr);
}


/* A comment's id is its paste's, with a number where an extension would be. */
static ngx_int_t
find_paste(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, open_paste);

    return ngx_paste_find(pr, pr->params[0], PASTE_PASTE);
}
