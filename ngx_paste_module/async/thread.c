/*
 * Work on threads: see thread.h.
 */

#include "async/thread.h"


/* How far our threads yield to the event loop when they share a core. */
#define NICENESS 10

#define WAKE_INTERVAL 60000


typedef struct {
    ngx_thread_task_t thread;
    ngx_event_t       awake; /* keeps an exiting worker waiting for it */
    ngx_paste_task_t *task;
    ngx_paste_work_pt work;
    void             *data;
    paste_pool_t      pool;
    ngx_int_t         rc;
} offload_t;


static ngx_int_t declare(ngx_conf_t *cf, ngx_str_t *name, char *threads,
                         char *queue);
static void      destroy_pool(void *pool);
static void      run(void *data, ngx_log_t *log);
static void      done(ngx_event_t *ev);
static void      stay_awake(ngx_event_t *ev);


extern ngx_module_t ngx_thread_pool_module;

static ngx_str_t work_pool = ngx_string("paste");
static ngx_str_t resolver_pool = ngx_string("paste_resolver");

static ngx_uint_t pending;

/* Two threads hash about 40 passwords a second. */
#define MAX_PENDING 128


ngx_int_t
ngx_paste_threads_add(ngx_conf_t *cf)
{
    if (declare(cf, &work_pool, "threads=2", "max_queue=1024") != NGX_OK) {
        return NGX_ERROR;
    }

    return declare(cf, &resolver_pool, "threads=2", "max_queue=64");
}


/* Acts as the directive would, unless the operator has given one already. */

static ngx_int_t
declare(ngx_conf_t *cf, ngx_str_t *name, char *threads, char *queue)
{
    ngx_command_t *directive = &ngx_thread_pool_module.commands[0];
    ngx_conf_t     line = *cf;
    ngx_str_t      words[] = { directive->name, *name, paste_cstr(threads),
                               paste_cstr(queue) };
    ngx_array_t    args = { .elts = words, .nelts = paste_countof(words) };

    if (ngx_thread_pool_get(cf->cycle, name) != NULL) {
        return NGX_OK;
    }

    line.args = &args;

    return directive->set(&line, directive, NULL) == NGX_CONF_OK ? NGX_OK
                                                                 : NGX_ERROR;
}


ngx_thread_pool_t *
ngx_paste_resolver_threads(void)
{
    return ngx_thread_pool_get((ngx_cycle_t *) ngx_cycle, &resolver_pool);
}


ngx_int_t
ngx_paste_offload(ngx_paste_task_t *task, ngx_paste_work_pt work, void *data)
{
    offload_t          *offload;
    ngx_pool_t         *pool;
    ngx_pool_cleanup_t *cleanup;

    if (pending == MAX_PENDING) {
        return ngx_paste_fail(task, NGX_PASTE_UNAVAILABLE, NULL,
                              "the server is busy; try again shortly");
    }

    offload = ngx_pcalloc(task->pool, sizeof(offload_t));
    cleanup = ngx_pool_cleanup_add(task->pool, 0);

    if (offload == NULL || cleanup == NULL) {
        return NGX_ERROR;
    }

    pool = ngx_create_pool(1024, ngx_cycle->log);
    if (pool == NULL) {
        return NGX_ERROR;
    }

    cleanup->handler = destroy_pool;
    cleanup->data = pool;

    offload->task = task;
    offload->work = work;
    offload->data = data;
    offload->pool = ngx_paste_model_pool(pool);

    offload->thread.handler = run;
    offload->thread.ctx = offload;
    offload->thread.event.handler = done;
    offload->thread.event.data = offload;
    offload->thread.event.log = ngx_cycle->log;

    if (ngx_thread_task_post(
            ngx_thread_pool_get((ngx_cycle_t *) ngx_cycle, &work_pool),
            &offload->thread)
        != NGX_OK)
    {
        return NGX_PASTE_UNAVAILABLE;
    }

    pending++;

    offload->awake.handler = stay_awake;
    offload->awake.data = offload;
    offload->awake.log = ngx_cycle->log;
    stay_awake(&offload->awake);

    task->class->pin(task, 1);

    return NGX_AGAIN;
}


static void
destroy_pool(void *pool)
{
    ngx_destroy_pool(pool);
}


static void
stay_awake(ngx_event_t *ev)
{
    ngx_add_timer(ev, WAKE_INTERVAL);
}


static void
run(void *data, ngx_log_t *log)
{
    offload_t *offload = data;

#if (NGX_LINUX)
    (void) setpriority(PRIO_PROCESS, ngx_thread_tid(), NICENESS);
#endif

    offload->rc = offload->work(&offload->pool, offload->data);
}


static void
done(ngx_event_t *ev)
{
    offload_t        *offload = ev->data;
    ngx_paste_task_t *task = offload->task;

    pending--;

    ngx_del_timer(&offload->awake);

    task->class->pin(task, 0);
    task->class->resume(task, offload->rc);
}
