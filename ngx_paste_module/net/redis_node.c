/*
 * Replies match commands by order alone, so every doubt closes the connection.
 *
 * Time is counted in ticks of a watchdog, not read from the clock.  The event
 * loop polls between any two ticks, so a worker that was busy for a while never
 * blames the server for it.
 */

#include "net/redis_node.h"


#define TICK          50
#define SILENCE_TICKS 5  /* without a byte, while a reply is due */
#define COMMAND_TICKS 20 /* for one command, however the bytes trickle */

#define HEARTBEAT        1000
#define GREETING_TIMEOUT 1000

#define MAX_PENDING 16384
#define MAX_UNSENT  (8 * 1024 * 1024)
#define OUT_SIZE    16384
#define OUT_KEEP    (2 * 1024 * 1024)

#define READ_SIZE      (256 * 1024)
#define READS_PER_TURN 16

#define MAX_ERROR_TEXT 160


#define command_at(node, i)                                                    \
    (&(node)->commands[((node)->first + (i)) % MAX_PENDING])


static const ngx_str_t ping = ngx_string("PING");
static const ngx_str_t role = ngx_string("ROLE");


void
ngx_paste_redis_unschedule(ngx_event_t *timer)
{
    if (timer->timer_set) {
        ngx_del_timer(timer);
    }
}


void
ngx_paste_redis_schedule(ngx_event_t *timer, ngx_msec_t delay)
{
    ngx_paste_redis_unschedule(timer);
    ngx_add_timer(timer, delay);
}


static void
free_buffer(ngx_buf_t *b)
{
    ngx_free(b->start);
    ngx_memzero(b, sizeof(ngx_buf_t));
}


/* Moves the unsent bytes to a new buffer, with room for size more. */
static ngx_int_t
grow_buffer(ngx_buf_t *b, size_t size)
{
    u_char *start;
    size_t  unsent = b->last - b->pos;

    size = ngx_max(2 * (unsent + size), OUT_SIZE);

    start = ngx_alloc(size, ngx_cycle->log);
    if (start == NULL) {
        return NGX_ERROR;
    }

    if (unsent) {
        ngx_memcpy(start, b->pos, unsent);
    }

    ngx_free(b->start);

    b->start = start;
    b->pos = start;
    b->last = start + unsent;
    b->end = start + size;

    return NGX_OK;
}


/* Not by hiredis, whose formatter allocates for each command. */
static ngx_int_t
append(ngx_buf_t *b, ngx_uint_t argc, const ngx_str_t *argv)
{
    u_char    *p;
    size_t     size;
    ngx_uint_t i;

    size = (argc + 1) * (sizeof("$" CRLF CRLF) + NGX_SIZE_T_LEN);

    for (i = 0; i < argc; i++) {
        size += argv[i].len;
    }

    if ((size_t) (b->last - b->pos) + size > MAX_UNSENT
        || ((size_t) (b->end - b->last) < size
            && grow_buffer(b, size) != NGX_OK))
    {
        return NGX_ERROR;
    }

    p = ngx_sprintf(b->last, "*%ui" CRLF, argc);

    for (i = 0; i < argc; i++) {
        p = ngx_sprintf(p, "$%uz" CRLF, argv[i].len);
        p = ngx_cpymem(p, argv[i].data, argv[i].len);
        *p++ = CR;
        *p++ = LF;
    }

    b->last = p;

    return NGX_OK;
}


/* Answers the oldest command.  Its handler may send more. */
static void
answer(ngx_paste_redis_node_t *node, redisReply *reply)
{
    ngx_paste_redis_command_t command = *command_at(node, 0);

    node->pending--;
    node->first = node->pending ? (node->first + 1) % MAX_PENDING : 0;

    if (reply && command.sent) {
        ngx_paste_health_observe(&node->health, command.sent);
    }

    if (command.handler) {
        command.handler(command.data, reply);
    }
}


static void
fail_pending(ngx_paste_redis_node_t *node)
{
    ngx_uint_t n;

    free_buffer(&node->out);

    for (n = node->pending; n; n--) {
        answer(node, NULL);
    }
}


static void
disconnect(ngx_paste_redis_node_t *node)
{
    ngx_paste_redis_hang_up(&node->dial);
    ngx_paste_redis_reader_free(&node->reader);
    free_buffer(&node->greeting);

    node->open = 0;
    node->ready = 0;
    node->proven = 0;
}


static void
fail(ngx_paste_redis_node_t *node, const char *cause)
{
    ngx_msec_int_t delay;

    ngx_paste_health_failed(&node->health, "%s", cause);
    disconnect(node);

    delay = (ngx_msec_int_t) (node->health.retry_at - ngx_current_msec);
    ngx_paste_redis_schedule(&node->keeper, ngx_max(delay, 1));

    fail_pending(node);
}


/* An idle connection that a server or a proxy closes is no outage. */
static void
lose(ngx_paste_redis_node_t *node, const char *cause)
{
    if (node->proven && node->pending == 0) {
        disconnect(node);
        ngx_paste_redis_schedule(&node->keeper, 0);
        return;
    }

    fail(node, cause);
}


static void
write_out(ngx_paste_redis_node_t *node)
{
    ssize_t           n;
    ngx_buf_t        *b = node->ready ? &node->out : &node->greeting;
    ngx_connection_t *c = node->dial.connection;

    while (b->pos < b->last && c->write->ready) {
        n = c->send(c, b->pos, b->last - b->pos);

        if (n == NGX_ERROR) {
            fail(node, node->dial.cause);
            return;
        }

        if (n <= 0) {
            break;
        }

        b->pos += n;
    }

    if (b->pos == b->last) {
        if (b->end - b->start > OUT_KEEP) {
            free_buffer(b);
        }

        b->pos = b->start;
        b->last = b->start;
    }

    if (ngx_handle_write_event(c->write, 0) != NGX_OK) {
        fail(node, node->dial.cause);
    }
}


static void
writable(ngx_event_t *ev)
{
    ngx_connection_t *c = ev->data;

    write_out(c->data);
}


/* Posted by the first command of a turn, so it runs before the next poll. */
static void
flush(ngx_event_t *ev)
{
    ngx_paste_redis_node_t *node = ev->data;

    if (node->ready && node->pending) {
        command_at(node, node->pending - 1)->sent = ngx_paste_microseconds();
        write_out(node);
    }
}


/* An error as it may be logged.  Redis quotes an unknown command in full. */
static const char *
error_text(redisReply *reply)
{
    char  *arguments;
    size_t i;

    arguments = ngx_strstr(reply->str, ", with args");

    for (i = 0; i < ngx_min((size_t) reply->len, MAX_ERROR_TEXT); i++) {
        if (&reply->str[i] == arguments) {
            break;
        }

        if (!isprint((u_char) reply->str[i])) {
            reply->str[i] = '?';
        }
    }

    reply->str[i] = '\0';

    return reply->str;
}


static ngx_flag_t
error_is(const redisReply *reply, const char *code)
{
    return paste_str_starts(ngx_paste_redis_text(reply), paste_cstr(code));
}


/* These two return why the connection must go, or NULL. */

static const char *
take_greeting(ngx_paste_redis_node_t *node, redisReply *reply)
{
    const redisReply *word;

    if (reply->type == REDIS_REPLY_ERROR) {
        return error_text(reply);
    }

    if (++node->greeted < node->greetings) {
        return NULL;
    }

    if (node->role == NGX_PASTE_REDIS_PRIMARY) {
        word = ngx_paste_redis_element(reply, 0);

        if (!paste_str_is(ngx_paste_redis_text(word), "master")) {
            return "it is not the primary";
        }

    } else if (!paste_str_is(ngx_paste_redis_text(reply), "pong")) {
        return "it does not answer PING as Redis does";
    }

    node->ready = 1;

    ngx_paste_health_ok(&node->health);
    ngx_paste_redis_schedule(&node->keeper, HEARTBEAT);
    ngx_post_event(&node->flush, &ngx_posted_events);

    return NULL;
}


static const char *
take_reply(ngx_paste_redis_node_t *node, redisReply *reply)
{
    if (node->pending == 0) {
        return "it sent a reply to no command";
    }

    if (reply->type == REDIS_REPLY_ERROR
        && !(node->role == NGX_PASTE_REDIS_SHARD
             && (error_is(reply, "MOVED ") || error_is(reply, "ASK "))))
    {
        /* after a failover, its name may lead to the new primary */
        if (error_is(reply, "READONLY ")) {
            return error_text(reply);
        }

        ngx_paste_health_warn(&node->health, "%s", error_text(reply));
        reply = NULL;
    }

    answer(node, reply);

    return NULL;
}


static const char *
take_input(ngx_paste_redis_node_t *node, ngx_str_t input)
{
    ngx_int_t   rc;
    const char *cause;

    while ((rc = ngx_paste_redis_read(&node->reader, &input)) == NGX_OK) {
        cause = node->ready ? take_reply(node, node->reader.reply)
                            : take_greeting(node, node->reader.reply);
        if (cause) {
            return cause;
        }
    }

    return rc == NGX_ERROR ? "it sent a malformed or oversized reply" : NULL;
}


static void
readable(ngx_event_t *ev)
{
    static u_char buffer[READ_SIZE];

    ssize_t                 n;
    ngx_uint_t              reads;
    const char             *cause;
    ngx_connection_t       *c = ev->data;
    ngx_paste_redis_node_t *node = c->data;

    for (reads = 0; ev->ready; reads++) {
        if (reads == READS_PER_TURN) {
            ngx_post_event(ev, &ngx_posted_next_events);
            break;
        }

        n = c->recv(c, buffer, sizeof(buffer));

        if (n == NGX_AGAIN) {
            break;
        }

        if (n <= 0) {
            lose(node, n ? node->dial.cause : "it closed the connection");
            return;
        }

        node->heard = node->tick;

        cause = take_input(node, paste_bytes(buffer, n));
        if (cause) {
            fail(node, cause);
            return;
        }
    }

    if (ngx_handle_read_event(ev, 0) != NGX_OK) {
        fail(node, node->dial.cause);
    }
}


static ngx_int_t
greet(ngx_paste_redis_node_t *node, ngx_uint_t argc, const ngx_str_t *argv)
{
    node->greetings++;

    return append(&node->greeting, argc, argv);
}


static ngx_int_t
prepare_greeting(ngx_paste_redis_node_t *node)
{
    u_char                         number[NGX_INT_T_LEN];
    ngx_str_t                      argv[3];
    ngx_uint_t                     argc = 0;
    const ngx_paste_redis_login_t *login = node->dial.login;

    node->greetings = 0;
    node->greeted = 0;

    if (login->password.len) {
        argv[argc++] = paste_str("AUTH");

        if (login->user.len) {
            argv[argc++] = login->user;
        }

        argv[argc++] = login->password;

        if (greet(node, argc, argv) != NGX_OK) {
            return NGX_ERROR;
        }
    }

    if (login->database) {
        argv[0] = paste_str("SELECT");
        argv[1].data = number;
        argv[1].len = ngx_sprintf(number, "%ui", login->database) - number;

        if (greet(node, 2, argv) != NGX_OK) {
            return NGX_ERROR;
        }
    }

    return greet(node, 1,
                 node->role == NGX_PASTE_REDIS_PRIMARY ? &role : &ping);
}


static void
dialled(ngx_paste_redis_dial_t *dial)
{
    ngx_connection_t       *c = dial->connection;
    ngx_paste_redis_node_t *node = (ngx_paste_redis_node_t *) dial;

    if (c == NULL) {
        fail(node, dial->cause);
        return;
    }

    if (ngx_paste_redis_reader_init(&node->reader) != NGX_OK
        || prepare_greeting(node) != NGX_OK)
    {
        fail(node, "out of memory");
        return;
    }

    node->open = 1;

    c->read->handler = readable;
    c->write->handler = writable;

    ngx_paste_redis_schedule(&node->keeper, GREETING_TIMEOUT);
    ngx_post_event(c->read, &ngx_posted_events);

    write_out(node);
}


static void
keep(ngx_event_t *ev)
{
    ngx_paste_redis_node_t *node = ev->data;

    if (!node->open) {
        ngx_paste_redis_dial(&node->dial);
        return;
    }

    if (!node->ready) {
        fail(node, "it accepts connections, but does not answer");
        return;
    }

    node->proven = 1;

    if (node->pending == 0 && !ngx_exiting) {
        (void) ngx_paste_redis_node_send(node, 1, &ping, NULL, NULL);
    }

    ngx_add_timer(ev, HEARTBEAT);
}


static ngx_flag_t
is_overdue(ngx_paste_redis_node_t *node)
{
    return node->pending
           && (node->tick - node->heard >= SILENCE_TICKS
               || node->tick - command_at(node, 0)->tick >= COMMAND_TICKS);
}


static void
watch(ngx_event_t *ev)
{
    ngx_event_t            *rev;
    ngx_paste_redis_node_t *node = ev->data;

    node->tick++;

    if (is_overdue(node) && node->open) {
        /* a poll that reports many events may not have come to this one */
        rev = node->dial.connection->read;
        rev->ready = 1;
        rev->available = -1;

        readable(rev);
    }

    if (is_overdue(node)) {
        if (node->ready) {
            fail(node, "timed out waiting for a reply");

        } else {
            /* commands cannot wait any longer, but the attempt goes on */
            ngx_paste_health_failed(&node->health, "not connected in time");
            fail_pending(node);
        }
    }

    if (node->pending) {
        ngx_add_timer(ev, TICK);
    }
}


ngx_int_t
ngx_paste_redis_node_send(ngx_paste_redis_node_t *node, ngx_uint_t argc,
                          const ngx_str_t           *argv,
                          ngx_paste_redis_handler_pt handler, void *data)
{
    if (node->commands == NULL) {
        node->commands = ngx_alloc(
            MAX_PENDING * sizeof(ngx_paste_redis_command_t), ngx_cycle->log);
    }

    if (!ngx_paste_health_is_up(&node->health) || node->commands == NULL
        || node->pending == MAX_PENDING
        || append(&node->out, argc, argv) != NGX_OK)
    {
        ngx_paste_health_rejected(&node->health);
        return NGX_ERROR;
    }

    if (node->pending == 0) {
        node->heard = node->tick;
    }

    *command_at(node, node->pending++) =
        (ngx_paste_redis_command_t){ handler, data, node->tick, 0 };

    if (!node->watchdog.timer_set) {
        ngx_add_timer(&node->watchdog, TICK);
    }

    ngx_post_event(&node->flush, &ngx_posted_events);

    return NGX_OK;
}


void
ngx_paste_redis_node_init(ngx_paste_redis_node_t        *node,
                          ngx_paste_redis_role_t         role,
                          const ngx_paste_redis_login_t *login)
{
    node->role = role;
    node->dial.login = login;
    node->dial.handler = dialled;
    node->health.name = paste_str("redis");

    node->flush = ngx_paste_redis_event(flush, node);
    node->keeper = ngx_paste_redis_event(keep, node);
    node->watchdog = ngx_paste_redis_event(watch, node);

    /* an exiting worker still owes its requests their answers */
    node->watchdog.cancelable = 0;
}


void
ngx_paste_redis_node_start(ngx_paste_redis_node_t          *node,
                           const ngx_paste_redis_address_t *address)
{
    u_char     *p;
    ngx_flag_t  was_ready = node->ready;
    const char *format;

    disconnect(node);

    *ngx_cpymem(node->host, address->host.data, address->host.len) = '\0';

    node->dial.address.host = paste_bytes(node->host, address->host.len);
    node->dial.address.port = address->port;

    format = address->port == 0            ? "redis %sunix:%s"
             : ngx_strchr(node->host, ':') ? "redis %s[%s]:%d"
                                           : "redis %s%s:%d";

    p = ngx_sprintf(node->name, format,
                    node->role == NGX_PASTE_REDIS_SENTINEL ? "sentinel " : "",
                    node->host, (int) address->port);

    node->health.name = paste_bytes(node->name, p - node->name);

    ngx_paste_redis_schedule(&node->keeper, 0);

    if (was_ready) {
        fail_pending(node);
    }
}


void
ngx_paste_redis_node_close(ngx_paste_redis_node_t *node)
{
    ngx_event_t *flush = &node->flush;

    disconnect(node);
    free_buffer(&node->out);

    ngx_free(node->commands);
    node->commands = NULL;
    node->pending = 0;

    ngx_paste_redis_unschedule(&node->keeper);
    ngx_paste_redis_unschedule(&node->watchdog);

    if (flush->posted) {
        ngx_delete_posted_event(flush);
    }
}
