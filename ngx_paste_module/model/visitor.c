/*
 * These run on every redirect: one pass over a header, and no allocation.
 */

#include "model/visitor.h"


#define AGENT_MAX 512

/* The same for either case of a letter. */
#define pair(first, second) (((first) &0x1f) << 5 | ((second) &0x1f))


/*
 * What gives a bot away, each under its first two characters, so that most of
 * an agent is passed over at one look-up a byte.  The compiler refuses two
 * under one pair.
 */
static const char *const bot_marks[32 * 32] = {
    [pair(':', '/')] = "://", /* a page about the bot */
    [pair('b', 'a')] = "barracuda", [pair('b', 'o')] = "bot",
    [pair('c', 'a')] = "cardyb",    [pair('c', 'r')] = "crawl",
    [pair('e', 'm')] = "embedly",   [pair('f', 'a')] = "facebookexternalhit",
    [pair('f', 'e')] = "fetcher",   [pair('g', 'g')] = "ggpht",
    [pair('g', 'o')] = "google-",   [pair('i', 'f')] = "iframely",
    [pair('m', 'i')] = "mimecast",  [pair('p', 'r')] = "preview",
    [pair('s', 'c')] = "scanner",   [pair('s', 'l')] = "slack-",
    [pair('s', 'p')] = "spider",    [pair('w', 'h')] = "whatsapp/",
};


static bool
has_mark_at(paste_str_t agent, size_t at, const char *mark)
{
    for (/* void */; *mark; mark++, at++) {
        if (at == agent.len
            || paste_lower(agent.data[at]) != (unsigned char) *mark) {
            return false;
        }
    }

    return true;
}


static bool
is_bot(paste_str_t agent)
{
    size_t      i;
    const char *mark;

    for (i = 0; i + 2 < agent.len; i++) {
        mark = bot_marks[pair(agent.data[i], agent.data[i + 1])];

        /* Cubot makes phones. */
        if (mark != NULL && has_mark_at(agent, i, mark)
            && !(i >= 2 && has_mark_at(agent, i - 2, "cubot")))
        {
            return true;
        }
    }

    return false;
}


paste_device_t
paste_visitor_device(paste_str_t agent)
{
    paste_str_t platform;

    agent.len = agent.len < AGENT_MAX ? agent.len : AGENT_MAX;

    if (is_bot(agent)) {
        return PASTE_DEVICE_BOT;
    }

    platform = agent;
    paste_str_split(&platform, '(');

    if (paste_str_starts(platform, paste_str("Windows"))
        || paste_str_starts(platform, paste_str("Macintosh"))
        || paste_str_starts(platform, paste_str("X11")))
    {
        return PASTE_DEVICE_DESKTOP;
    }

    if (paste_str_starts(platform, paste_str("iP"))) {
        return PASTE_DEVICE_IOS;
    }

    if (paste_str_starts(platform, paste_str("Linux; Android"))
        || paste_str_find(agent, paste_str("Android")) < agent.len)
    {
        return PASTE_DEVICE_ANDROID;
    }

    return PASTE_DEVICE_OTHER;
}


const char *
paste_device_name(paste_device_t device)
{
    static const char *const names[] = {
        [PASTE_DEVICE_OTHER] = "other",     [PASTE_DEVICE_DESKTOP] = "desktop",
        [PASTE_DEVICE_ANDROID] = "android", [PASTE_DEVICE_IOS] = "ios",
        [PASTE_DEVICE_BOT] = "bot",
    };

    return names[device];
}


paste_str_t
paste_visitor_referrer(unsigned char buf[PASTE_REFERRER_MAX],
                       paste_str_t   referrer)
{
    size_t        len;
    paste_str_t   host;
    unsigned char c;

    paste_str_split(&referrer, ':');

    if (!paste_str_starts(referrer, paste_str("//"))) {
        return paste_bytes(buf, 0);
    }

    referrer = paste_str_skip(referrer, 2);
    host = paste_str_split(&referrer, '/');
    host = paste_str_split(&host, '?');
    host = paste_str_last(paste_str_split(&host, '#'), '@');

    for (len = 0; len < host.len && host.data[len] != ':'; len++) {
        c = host.data[len];

        if (len == PASTE_REFERRER_MAX
            || !(c == '.' || paste_is_alnum_or(c, "-_"))) {
            return paste_bytes(buf, 0);
        }

        buf[len] = paste_lower(c);
    }

    return paste_bytes(buf, len - (len != 0 && buf[len - 1] == '.'));
}
