/*
 * Durations and RFC 3339 times.  A month is 30 days and a year 365.
 */

#include <time.h>

#include "model/clock.h"


#define SECOND 1000LL
#define DAY    (86400 * SECOND)

#define YEAR_10000 253402300800000LL


static const struct {
    const char *name;
    int64_t     ms;
} units[] = {
    { "", SECOND },         { "s", SECOND },    { "m", 60 * SECOND },
    { "h", 3600 * SECOND }, { "d", DAY },       { "w", 7 * DAY },
    { "mo", 30 * DAY },     { "y", 365 * DAY },
};


static paste_str_t
take_digits(paste_str_t *text)
{
    paste_str_t digits = { 0, text->data };

    while (digits.len < text->len && paste_is_digit(text->data[digits.len])) {
        digits.len++;
    }

    *text = paste_str_skip(*text, digits.len);

    return digits;
}


bool
paste_duration_parse(paste_str_t text, int64_t *ms, paste_error_t *error)
{
    size_t  i;
    int64_t count;

    if (paste_str_is(text, "never")) {
        *ms = PASTE_NEVER;
        return true;
    }

    if (!paste_str_number(take_digits(&text), &count)) {
        goto invalid;
    }

    for (i = 0; i < paste_countof(units); i++) {

        /* In lower case only: "1M" is a month to nginx. */
        if (!paste_str_equal(text, paste_cstr(units[i].name))) {
            continue;
        }

        if (count == 0) {
            return paste_invalid(error, "must be above zero, or \"never\"");
        }

        if (count > PASTE_DURATION_MAX / units[i].ms) {
            return paste_invalid(error,
                                 "must be at most 1000 years, or \"never\"");
        }

        *ms = count * units[i].ms;

        return true;
    }

invalid:

    return paste_invalid(error, "must be a number of seconds, a time such as "
                                "10m, 1h, 1d, 1w, 1mo or 1y, or \"never\"");
}


/* Takes one byte, if it is in set. */
static bool
take(paste_str_t *text, const char *set)
{
    if (text->len == 0 || !paste_is_one_of(text->data[0], set)) {
        return false;
    }

    *text = paste_str_skip(*text, 1);

    return true;
}


static bool
take_number(paste_str_t *text, size_t width, int max, int *number)
{
    int64_t     n;
    paste_str_t digits;

    digits = take_digits(text);

    if (digits.len != width || !paste_str_number(digits, &n) || n > max) {
        return false;
    }

    *number = (int) n;

    return true;
}


static bool
take_date(paste_str_t *text, int64_t *ms)
{
    int       month;
    struct tm tm = { 0 };

    if (!(take_number(text, 4, 9999, &tm.tm_year) && take(text, "-")
          && take_number(text, 2, 12, &month) && take(text, "-")
          && take_number(text, 2, 31, &tm.tm_mday)))
    {
        return false;
    }

    tm.tm_year -= 1900;
    tm.tm_mon = month - 1;

    *ms = timegm(&tm) * SECOND;

    /* timegm() has moved a day that does not exist into another month. */
    return tm.tm_mon == month - 1;
}


static bool
take_hours(paste_str_t *text, int64_t *ms)
{
    int hours, minutes;

    if (!(take_number(text, 2, 23, &hours) && take(text, ":")
          && take_number(text, 2, 59, &minutes)))
    {
        return false;
    }

    *ms = (hours * 60 + minutes) * (60 * SECOND);

    return true;
}


static bool
take_seconds(paste_str_t *text, int64_t *ms)
{
    int         seconds, scale;
    size_t      i;
    paste_str_t fraction;

    if (!take_number(text, 2, 60, &seconds)) {
        return false;
    }

    *ms = seconds * SECOND;

    if (!take(text, ".")) {
        return true;
    }

    fraction = take_digits(text);

    for (i = 0, scale = 100; i < fraction.len && scale; i++, scale /= 10) {
        *ms += (int64_t) (fraction.data[i] - '0') * scale;
    }

    return fraction.len != 0;
}


static bool
take_offset(paste_str_t *text, int64_t *ms)
{
    bool west;

    *ms = 0;

    if (take(text, "Zz")) {
        return true;
    }

    west = take(text, "-");

    if (!(west || take(text, "+")) || !take_hours(text, ms)) {
        return false;
    }

    *ms = west ? -*ms : *ms;

    return true;
}


bool
paste_time_parse(paste_str_t text, int64_t *ms, paste_error_t *error)
{
    int64_t date, hours, seconds, offset;

    if (!(take_date(&text, &date) && take(&text, "Tt ")
          && take_hours(&text, &hours) && take(&text, ":")
          && take_seconds(&text, &seconds) && take_offset(&text, &offset)
          && text.len == 0))
    {
        return paste_invalid(error, "must be an RFC 3339 time, such as "
                                    "2030-01-31T12:00:00Z");
    }

    *ms = date + hours + seconds - offset;

    if (*ms <= 0 || *ms >= YEAR_10000) {
        return paste_invalid(error, "must be in the years 1970 to 9999");
    }

    return true;
}


static unsigned char *
put_number(unsigned char *p, size_t width, int number, unsigned char after)
{
    size_t i;

    for (i = width; i > 0; i--, number /= 10) {
        p[i - 1] = '0' + number % 10;
    }

    p[width] = after;

    return p + width + 1;
}


paste_str_t
paste_time_format(unsigned char buf[PASTE_TIME_LEN], int64_t ms)
{
    int            fraction;
    time_t         seconds;
    struct tm      tm;
    unsigned char *p;

    ms = ms < 0 ? 0 : ms < YEAR_10000 ? ms : YEAR_10000 - 1;

    seconds = ms / SECOND;
    fraction = (int) (ms % SECOND);

    gmtime_r(&seconds, &tm);

    p = put_number(buf, 4, tm.tm_year + 1900, '-');
    p = put_number(p, 2, tm.tm_mon + 1, '-');
    p = put_number(p, 2, tm.tm_mday, 'T');
    p = put_number(p, 2, tm.tm_hour, ':');
    p = put_number(p, 2, tm.tm_min, ':');
    p = put_number(p, 2, tm.tm_sec, fraction ? '.' : 'Z');

    if (fraction) {
        p = put_number(p, 3, fraction, 'Z');
    }

    return paste_bytes(buf, p - buf);
}
