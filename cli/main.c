/*
 * pastectl: finds the command, reads its options, and runs it.
 */

#include <getopt.h>

#include "client.h"
#include "command.h"


#define MAX_OPTIONS 24

/* What getopt_long() gives for the first option that has no letter. */
#define UNLETTERED 256


static const command_t *const tables[] = { item_commands, admin_commands,
                                           export_commands, import_commands };

static const option_t common_options[] = {
    { "url", 0, "URL", "the server's mount, in place of PASTE_URL" },
    { "config", 0, "FILE", "in place of ~/.config/pastectl/config" },
    { "json", 0, NULL, "print the server's answers as JSON" },
    { "help", "h", NULL, "show this text" },
    { 0 },
};


static void
describe_options(const option_t *option)
{
    for (/* void */; option != NULL && option->name != NULL; option++) {
        printf("  %-4s--%-21s%s\n",
               option->letter ? format("-%s,", option->letter) : "",
               format("%s %s", option->name,
                      option->argument ? option->argument : ""),
               option->help);
    }
}


static void
describe_program(FILE *out)
{
    const command_t *command;
    size_t           i;

    fputs("Usage: pastectl COMMAND [OPTION]... [OPERAND]...\n\n", out);

    for (i = 0; i < paste_countof(tables); i++) {
        for (command = tables[i]; command->name != NULL; command++) {
            fprintf(out, "  %-22s%s\n",
                    format("%s %s", command->name, command->operands),
                    command->summary);
        }
    }

    fputs("\nPASTE_URL is the server's mount, such as https://example.com/s/,"
          " and PASTE_KEY\nan API key.  Both can be in"
          " ~/.config/pastectl/config instead, as \"url = ...\"\nand"
          " \"key = ...\".  \"pastectl COMMAND --help\" lists a command's"
          " options.\n",
          out);
}


/* Leaves the command's last word first in argv, where getopt skips it. */

static const command_t *
find_command(int *argc, char ***argv)
{
    const command_t *command, *found = NULL;
    const char      *word = (*argv)[1], *both;
    size_t           i;
    int              words;

    both = format("%s %s", word, *argc > 2 ? (*argv)[2] : "");

    for (i = 0; i < paste_countof(tables); i++) {
        for (command = tables[i]; command->name != NULL; command++) {
            if (strcmp(command->name, word) == 0
                || strcmp(command->name, both) == 0) {
                found = command;
            }
        }
    }

    if (found == NULL) {
        misuse("\"%s\" is not a command; see pastectl --help", word);
    }

    words = strcmp(found->name, word) == 0 ? 1 : 2;

    *argc -= words;
    *argv += words;
    (*argv)[0] = "pastectl";

    return found;
}


static json_t *
first_line(const char *path)
{
    FILE   *file = open_input(path);
    char   *line = NULL;
    size_t  size = 0;
    json_t *value;

    if (getline(&line, &size, file) < 1) {
        fail("%s: has no first line", path);
    }

    value = json_stringn(line, strcspn(line, "\r\n"));
    free(line);

    if (file != stdin) {
        fclose(file);
    }

    return value;
}


static json_t *
option_value(const option_t *option, const char *text)
{
    json_error_t error;
    json_t      *value;
    int64_t      number;

    if (text == NULL) {
        return json_boolean(option->type != OPTION_FALSE);
    }

    switch (option->type) {

    case OPTION_NUMBER:
        if (!paste_str_number(paste_cstr(text), &number) || number == 0) {
            misuse("--%s: must be a number above zero", option->name);
        }

        return json_integer(number);

    case OPTION_JSON:
        value = json_loads(text, 0, &error);
        if (value == NULL) {
            misuse("--%s: is not JSON: %s", option->name, error.text);
        }

        return value;

    case OPTION_FILE:
        return first_line(text);

    default:
        return json_string(text);
    }
}


static void
set_option(invocation_t *call, const option_t *option, const char *text)
{
    paste_str_t name = scratch_copy(paste_cstr(option->name));
    json_t     *value = option_value(option, text);
    size_t      i;

    if (value == NULL) {
        misuse("--%s: is not valid UTF-8", option->name);
    }

    if (option->type == OPTION_FALSE) {
        name = paste_str_skip(name, strlen("no-"));

    } else if (option->type == OPTION_FILE) {
        name.len -= strlen("-file");
    }

    for (i = 0; i < name.len; i++) {
        name.data[i] = name.data[i] == '-' ? '_' : name.data[i];
    }

    json_object_setn_new(call->options, (char *) name.data, name.len, value);
}


static void
read_options(invocation_t *call, const command_t *command, int argc,
             char **argv)
{
    const option_t *lists[] = { command->options, common_options };
    const option_t *option, *known[MAX_OPTIONS];
    struct option   names[MAX_OPTIONS + 1] = { 0 };
    char            letters[2 * MAX_OPTIONS + 1] = "", *end = letters;
    int             n = 0, found;
    size_t          i;

    for (i = 0; i < paste_countof(lists); i++) {
        for (option = lists[i]; option && option->name; option++, n++) {
            known[n] = option;
            names[n] =
                (struct option){ option->name, option->argument != NULL, NULL,
                                 option->letter ? *option->letter
                                                : UNLETTERED + n };

            if (option->letter) {
                *end++ = *option->letter;
                end = stpcpy(end, option->argument ? ":" : "");
            }
        }
    }

    while ((found = getopt_long(argc, argv, letters, names, NULL)) != -1) {
        for (i = 0; (int) i < n && names[i].val != found; i++) { /* void */
        }

        if ((int) i == n) {
            misuse("see pastectl %s --help", command->name);
        }

        set_option(call, known[i], optarg);
    }

    call->operands = argv + optind;
    call->count = argc - optind;
}


static int
run(const command_t *command, invocation_t *call)
{
    const option_t *option;

    if (paste_arg_flag(call->options, "help")) {
        printf("Usage: pastectl %s [OPTION]... %s\n%s.\n\n", command->name,
               command->operands, command->summary);
        describe_options(command->options);
        describe_options(common_options);

        return EXIT_SUCCESS;
    }

    if (call->count < command->min_operands
        || call->count > command->max_operands) {
        misuse("usage: pastectl %s [OPTION]... %s", command->name,
               command->operands);
    }

    client_open(option_text(call, "url"), option_text(call, "config"));
    call->json = paste_arg_flag(call->options, "json");

    /* What is left is the command's own. */

    for (option = common_options; option->name != NULL; option++) {
        json_object_del(call->options, option->name);
    }

    return command->run(call);
}


int
main(int argc, char **argv)
{
    static invocation_t call;
    const command_t    *command;
    int                 status = EXIT_SUCCESS;

    json_set_alloc_funcs(allocate, free);
    setvbuf(stderr, NULL, _IOLBF, 0);

    if (argc < 2) {
        describe_program(stderr);
        return EXIT_USAGE;
    }

    if (paste_str_is_listed(paste_cstr(argv[1]), paste_str("--help -h help"))) {
        describe_program(stdout);

    } else {
        command = find_command(&argc, &argv);
        call.options = json_object();

        read_options(&call, command, argc, argv);
        status = run(command, &call);
    }

    close_output(stdout, "standard output");

    return status;
}
