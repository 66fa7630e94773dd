/*
 * Devices and referrers.
 */

#include "expect.h"
#include "model/visitor.h"


#define WEBKIT " AppleWebKit/537.36 (KHTML, like Gecko) "


static void
agents_are_told_apart(void **state)
{
    static const char *const cases[][2] = {
        { "desktop", "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" WEBKIT
                     "Chrome/130.0.0.0 Safari/537.36" },
        { "desktop", "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 "
                     "Firefox/128.0" },
        { "desktop", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" WEBKIT
                     "Slack/4.41" },
        { "ios", "Mozilla/5.0 (iPad; CPU OS 17_0 like Mac OS X)" WEBKIT
                 "Mobile/15E148 [FBAN/FBIOS]" },
        { "android",
          "Mozilla/5.0 (Linux; Android 10; CUBOT X30)" WEBKIT "Mobile" },
        { "android", "Mozilla/5.0 (Android 14; Mobile; rv:130.0) Gecko/130.0" },
        { "other", "" },
        { "other", "curl/7.88.1" },
        { "other", "Go-http-client/1.1" },
        { "bot", "Twitterbot/1.0" },
        { "bot", "TelegramBot" },
        { "bot", "WhatsApp/2.23.20.0 A" },
        { "bot", "facebookexternalhit/1.1" },
        { "bot", "Slack-ImgProxy" },
        { "bot", "http.rb/5.1.1 (Mastodon/4.2.0; +https://social.example/)" },
        { "bot",
          "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5" },
        { "bot", "Mozilla/5.0 (Linux; Android 6.0.1)" WEBKIT
                 "(compatible; Googlebot/2.1)" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_string_equal(
            paste_device_name(paste_visitor_device(paste_cstr(cases[i][1]))),
            cases[i][0]);
    }
}


static void
only_the_host_of_a_referrer_is_kept(void **state)
{
    const char *cases[][2] = {
        { "https://News.Example./a?b", "news.example" },
        { "http://user:secret@a.example:8080/", "a.example" },
        { "https://a.example?q=me@b.example", "a.example" },
        { "android-app://com.example.mail/", "com.example.mail" },
        { "https://a.example/\xff", "a.example" },
        { "https://\xff.example/", "" },
        { "https://<b>/", "" },
        { "a.example", "" },
        { "", "" },
        { paste_format(&pool, "https://%s/", repeated("a", 254)), "" },
    };

    unsigned char buf[PASTE_REFERRER_MAX];

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_str(paste_visitor_referrer(buf, paste_cstr(cases[i][0])),
                   cases[i][1]);
    }
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_are_told_apart),
        cmocka_unit_test(only_the_host_of_a_referrer_is_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
