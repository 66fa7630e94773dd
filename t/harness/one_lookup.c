/*
 * Preloaded before nss_wrapper, whose getaddrinfo(), unlike the C library's,
 * is not safe for two threads at once.
 */

#include <dlfcn.h>
#include <netdb.h>
#include <pthread.h>


int
getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
            struct addrinfo **pai)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

    int rc;

    __typeof__(getaddrinfo) *next = dlsym(RTLD_NEXT, "getaddrinfo");

    pthread_mutex_lock(&turn);
    rc = next(name, service, req, pai);
    pthread_mutex_unlock(&turn);

    return rc;
}
