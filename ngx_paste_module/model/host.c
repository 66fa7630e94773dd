/*
 * Hosts.  Every spelling of one host gives the same "reached" form, which is
 * what blocked domains are compared with.
 */

#include <arpa/inet.h>
#include <idn2.h>

#include "model/host.h"


/* Four bytes to a character, each of them percent-encoded. */
#define WRITTEN_MAX ((size_t) 12 * PASTE_HOST_MAX)


static const char too_long[] = "has a host of more than 253 characters";
static const char bad_character[] = "has a character that no host may hold";


static bool
format_address(const paste_pool_t *pool, int family, const void *address,
               paste_host_t *host, paste_error_t *error)
{
    char           text[INET6_ADDRSTRLEN];
    unsigned char *p;

    p = paste_alloc(pool, sizeof(text) + 2);
    if (p == NULL) {
        return paste_no_memory(error);
    }

    host->reached.data = p;
    inet_ntop(family, address, text, sizeof(text));

    p = paste_append(p, paste_cstr(family == AF_INET6 ? "[" : ""));
    p = paste_append(p, paste_cstr(text));
    p = paste_append(p, paste_cstr(family == AF_INET6 ? "]" : ""));

    host->reached.len = p - host->reached.data;

    return true;
}


static bool
parse_ipv6(const paste_pool_t *pool, paste_str_t text, paste_host_t *host,
           paste_error_t *error)
{
    char            inner[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;

    if (text.data[text.len - 1] == ']' && text.len - 2 < sizeof(inner)
        && paste_str_is_text(text))
    {
        memcpy(inner, text.data + 1, text.len - 2);
    }

    if (inet_pton(AF_INET6, inner, &address) != 1) {
        return paste_invalid(error, "has an invalid IPv6 address");
    }

    if (IN6_IS_ADDR_V4MAPPED(&address)) {
        return format_address(pool, AF_INET, &address.s6_addr[12], host, error);
    }

    return format_address(pool, AF_INET6, &address, host, error);
}


/* Decimal, 0x hexadecimal or 0 octal; stops growing beyond 32 bits. */
static bool
parse_number(paste_str_t part, uint64_t *number)
{
    int    digit, radix;
    size_t i;

    radix = paste_str_starts(part, paste_str("0x"))  ? 16
            : paste_str_starts(part, paste_str("0")) ? 8
                                                     : 10;
    *number = 0;

    for (i = radix == 16 ? 2 : 0; i < part.len; i++) {
        digit = paste_hex_digit(part.data[i]);

        if (digit < 0 || digit >= radix) {
            return false;
        }

        if (*number <= UINT32_MAX) {
            *number = *number * radix + digit;
        }
    }

    return part.len != 0;
}


static bool
ends_in_number(paste_str_t name)
{
    int64_t  decimal;
    uint64_t number;

    name = paste_str_last(name, '.');

    return paste_str_number(name, &decimal) || parse_number(name, &number);
}


/* Up to four numbers, of which the last fills the bytes that are left. */
static bool
parse_ipv4(const paste_pool_t *pool, paste_str_t name, paste_host_t *host,
           paste_error_t *error)
{
    int      bits;
    uint32_t address;
    uint64_t number;

    address = 0;

    for (bits = 32; bits > 0; bits -= 8) {
        if (!parse_number(paste_str_split(&name, '.'), &number)
            || number >> (name.len ? 8 : bits))
        {
            break;
        }

        if (name.len == 0) {
            address = htonl(address | number);
            return format_address(pool, AF_INET, &address, host, error);
        }

        address |= number << (bits - 8);
    }

    return paste_invalid(error, "has an invalid IPv4 address");
}


/* The four characters that IDNA 2003 maps away, and browsers keep. */
static bool
has_deviation(const char *name)
{
    return strstr(name, "\u00df") || strstr(name, "\u1e9e")
           || strstr(name, "\u03c2") || strstr(name, "\u200c")
           || strstr(name, "\u200d");
}


/* name is followed by a NUL. */
static bool
to_punycode(const paste_pool_t *pool, paste_str_t *name, paste_error_t *error)
{
    int         rc;
    char       *ascii;
    const char *unicode;

    if (!paste_str_is_text(*name)) {
        return paste_invalid(error, bad_character);
    }

    unicode = (const char *) name->data;

    rc = idn2_to_ascii_8z(unicode, &ascii, IDN2_NONTRANSITIONAL);

    /* Browsers take symbols, which libidn2 does only by the older rules. */
    if (rc == IDN2_DISALLOWED && !has_deviation(unicode)) {
        rc = idn2_to_ascii_8z(unicode, &ascii, IDN2_TRANSITIONAL);
    }

    if (rc != IDN2_OK) {
        return paste_invalid(
            error, paste_format(pool, "has an invalid international host: %s",
                                idn2_strerror(rc)));
    }

    name->len = strlen(ascii);
    name->data = paste_alloc(pool, name->len + 1);

    if (name->data != NULL) {
        memcpy(name->data, ascii, name->len);
    }

    idn2_free(ascii);

    return name->data != NULL || paste_no_memory(error);
}


bool
paste_host_parse(const paste_pool_t *pool, paste_str_t text, paste_host_t *host,
                 paste_error_t *error)
{
    size_t      i;
    paste_str_t name;

    host->ascii = text;

    if (paste_str_starts(text, paste_str("["))) {
        return parse_ipv6(pool, text, host, error);
    }

    if (text.len > WRITTEN_MAX) {
        return paste_invalid(error, too_long);
    }

    name.data = paste_alloc(pool, text.len + 1);
    if (name.data == NULL) {
        return paste_no_memory(error);
    }

    name.len = paste_percent_decode(name.data, text, false) - name.data;
    name.data[name.len] = '\0';

    if (!paste_str_is_ascii(name)) {
        if (!to_punycode(pool, &name, error)) {
            return false;
        }

        host->ascii = name;
    }

    if (!paste_str_is_word(name, ".-_~!\"$&'()*+,;=`{}")) {
        return paste_invalid(error, bad_character);
    }

    for (i = 0; i < name.len; i++) {
        name.data[i] = paste_lower(name.data[i]);
    }

    while (name.len && name.data[name.len - 1] == '.') {
        name.len--;
    }

    if (name.len == 0 || name.len > PASTE_HOST_MAX) {
        return paste_invalid(error, name.len ? too_long : "has no host");
    }

    host->reached = name;

    return !ends_in_number(name) || parse_ipv4(pool, name, host, error);
}
