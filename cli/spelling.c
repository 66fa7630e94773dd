/*
 * Dates and counts: see spelling.h.  What could be read in two ways is refused.
 */

#include <math.h>
#include <time.h>
#include <unistd.h>

#include "spelling.h"


#define NOT_A_DATE  "is not a date; write it as 2024-01-31 12:00:00"
#define NOT_A_COUNT "is not a whole number"

/* Spreadsheets count days from the end of 1899. */
#define SERIAL_1970 25569
#define SERIAL_MAX  100000

/* Below these, a number is no count of seconds, or of milliseconds. */
#define MIN_SECONDS 1e8
#define MIN_MS      1e11
#define MAX_MS      1e14


/* A "%y" comes before its "%Y", which would take two digits for a year too. */
static const char *const plain_dates[] = {
    "%Y-%m-%d",      "%Y/%m/%d",    "%Y.%m.%d",   "%d.%m.%y",
    "%d.%m.%Y",      "%d-%b-%y",    "%d-%b-%Y",   "%d %b %Y",
    "%b %d, %Y",     "%b %d %Y",    "%b. %d, %Y", "%a, %d %b %Y",
    "%a, %b %d, %Y", "%a %b %d %Y", "%Y%m%d",     NULL
};

static const char *const day_first[] = { "%d/%m/%y", "%d/%m/%Y", "%d-%m-%y",
                                         "%d-%m-%Y", NULL };
static const char *const month_first[] = { "%m/%d/%y", "%m/%d/%Y", "%m-%d-%y",
                                           "%m-%d-%Y", NULL };

static const char *const *chosen_order;
static bool               local;


void
spelling_set(const char *order, const char *zone)
{
    const char *zones = getenv("TZDIR");

    if (order != NULL) {
        if (!paste_str_is_listed(paste_cstr(order), paste_str("dmy mdy"))) {
            misuse("--dates: must be dmy or mdy");
        }

        chosen_order = *order == 'd' ? day_first : month_first;
    }

    if (zone != NULL) {

        /* The C library takes a name that it does not know for UTC. */

        if (access(format("%s/%s", zones ? zones : "/usr/share/zoneinfo", zone),
                   R_OK)) {
            misuse("--timezone: must be a zone such as Europe/Paris");
        }

        setenv("TZ", zone, 1);
        local = true;
    }
}


static const char *
skip_spaces(const char *p)
{
    /* The last is the narrow space that some locales put before "PM". */
    return p + strspn(p, " \xc2\xa0\xe2\x80\xaf");
}


static const char *
take_two(const char *p, int max, int *number)
{
    if (p == NULL || !paste_is_digit(*p)) {
        return NULL;
    }

    *number = *p++ - '0';

    if (paste_is_digit(*p)) {
        *number = *number * 10 + (*p++ - '0');
    }

    return *number <= max ? p : NULL;
}


/* "13:05", "13:05:09.25" or "1:05 PM". */

static const char *
take_time(const char *p, struct tm *tm, int *ms)
{
    int scale;

    p = take_two(p, 23, &tm->tm_hour);
    p = p && *p == ':' ? take_two(p + 1, 59, &tm->tm_min) : NULL;
    p = p && *p == ':' ? take_two(p + 1, 60, &tm->tm_sec) : p;

    if (p == NULL) {
        return NULL;
    }

    if (*p == '.' || *p == ',') {
        for (scale = 100; paste_is_digit(*++p); scale /= 10) {
            *ms += (*p - '0') * scale;
        }
    }

    p = skip_spaces(p);

    if (paste_is_one_of(*p, "aApP") && paste_lower(p[1]) == 'm'
        && tm->tm_hour <= 12)
    {
        tm->tm_hour = tm->tm_hour % 12 + (paste_lower(*p) == 'p' ? 12 : 0);
        p = skip_spaces(p + 2);
    }

    return p;
}


/* "Z", "+02:00", "+0000 UTC", "GMT+0100 (Central European Time)". */

static bool
take_zone(const char *p, long *offset)
{
    struct tm zone = { 0 };

    if (strncasecmp(p, "UTC", 3) == 0 || strncasecmp(p, "GMT", 3) == 0) {
        p += 3;
    }

    if (paste_lower(*p) == 'z') {
        p++;

    } else if (*p == '+' || *p == '-') {
        p = strptime(p, "%z", &zone);
        *offset = zone.tm_gmtoff;

        /* A name after an offset adds nothing. */

        return p != NULL && (*p == '\0' || *p == ' ');
    }

    *offset = 0;

    return *p == '\0';
}


/* False for a day that does not exist. */

static bool
to_ms(struct tm *tm, const long *offset, int64_t *ms)
{
    struct tm day = { .tm_year = tm->tm_year,
                      .tm_mon = tm->tm_mon,
                      .tm_mday = tm->tm_mday };
    int64_t   seconds = timegm(&day);

    if (day.tm_mon != tm->tm_mon) {
        return false;
    }

    if (offset == NULL && local) {
        tm->tm_isdst = -1;
        seconds = mktime(tm);

    } else {
        seconds += tm->tm_hour * 3600 + tm->tm_min * 60 + tm->tm_sec
                   - (offset ? *offset : 0);
    }

    *ms = seconds * 1000;

    return true;
}


static bool
parse(const char *text, const char *const *formats, int64_t *ms)
{
    struct tm   tm;
    const char *p;
    long        offset;
    int         fraction;

    for (/* void */; *formats != NULL; formats++) {
        tm = (struct tm){ 0 };
        fraction = 0;

        p = strptime(text, *formats, &tm);

        if (p == NULL || paste_is_digit(*p) || tm.tm_year < 0) {
            continue;
        }

        p = skip_spaces(p + (*p == ',' || paste_lower(*p) == 't'));
        p = skip_spaces(strncmp(p, "at ", 3) == 0 ? p + 3 : p);

        if (paste_is_digit(*p)) {
            p = take_time(p, &tm, &fraction);
        }

        if (p != NULL && take_zone(p, &offset)
            && to_ms(&tm, *p ? &offset : NULL, ms)) {
            *ms += fraction;
            return true;
        }
    }

    return false;
}


/* A spreadsheet's days, or seconds or milliseconds since 1970. */

static bool
parse_number(const char *text, int64_t *ms)
{
    char     *end, *copy = (char *) scratch_copy(paste_cstr(text)).data;
    double    number;
    time_t    seconds;
    struct tm tm;

    if (text[strspn(text, "0123456789.,")] != '\0') {
        return false;
    }

    if (strchr(copy, ',') != NULL) {
        *strchr(copy, ',') = '.';
    }

    number = strtod(copy, &end);

    if (*end != '\0' || number >= MAX_MS) {
        return false;
    }

    if (number > SERIAL_1970 && number < SERIAL_MAX) {
        seconds = llround((number - SERIAL_1970) * 86400);
        return to_ms(gmtime_r(&seconds, &tm), NULL, ms);
    }

    *ms = llround(number < MIN_MS ? number * 1000 : number);

    return number >= MIN_SECONDS;
}


static const char *
parse_any(const char *text, int64_t *ms)
{
    int64_t other;
    size_t  digits = strspn(text, "0123456789");

    /* "%Y%m%d" would take fewer digits than its eight too. */

    if (parse_number(text, ms)
        || ((digits <= 4 || digits == 8) && parse(text, plain_dates, ms)))
    {
        return NULL;
    }

    if (chosen_order != NULL) {
        return parse(text, chosen_order, ms)
                   ? NULL
                   : "is not a date in the order that --dates gives";
    }

    if (!parse(text, day_first, ms)) {
        return parse(text, month_first, ms) ? NULL : NOT_A_DATE;
    }

    return parse(text, month_first, &other) && other != *ms
               ? "may have the day or the month first; give --dates dmy or "
                 "--dates mdy"
               : NULL;
}


const char *
spelling_date(const char *text, int64_t *ms)
{
    const char *problem;

    /* MySQL's "0000-00-00 00:00:00". */

    if (text[strspn(text, "0-: ")] == '\0') {
        *ms = 0;
        return NULL;
    }

    problem = parse_any(text, ms);

    return problem || *ms >= 0 ? problem : "is before 1970";
}


/* "1.2E+04". */

static const char *
parse_exponent(const char *text, int64_t *count)
{
    char  *end;
    double number = strtod(text, &end);

    if (*end != '\0' || !(number >= 0 && number <= INT32_MAX)
        || number != floor(number))
    {
        return NOT_A_COUNT;
    }

    *count = (int64_t) number;

    return NULL;
}


/* A count has no fraction, so "1.234" and "1,234" are both above a thousand. */

const char *
spelling_count(const char *text, int64_t *count)
{
    const char *p = text + (*text == '+');
    size_t      digits, marks = 0;

    if (strpbrk(text, "eE") != NULL) {
        return parse_exponent(text, count);
    }

    for (*count = 0; /* void */; p += marks) {
        digits = strspn(p, "0123456789");

        if (marks == 1 && strchr(".,", p[-1]) && digits && digits != 3
            && p[strspn(p, "0")] == '\0')
        {
            return NULL;
        }

        if (digits == 0 || (marks && digits != 3) || *count > INT32_MAX
            || digits > 12) {
            return NOT_A_COUNT;
        }

        for (/* void */; digits; digits--) {
            *count = *count * 10 + (*p++ - '0');
        }

        if (*p == '\0') {
            return NULL;
        }

        marks = strchr(".,'", *p) ? 1 : skip_spaces(p) - p;

        if (marks == 0) {
            return NOT_A_COUNT;
        }
    }
}
