# "make" builds the module and pastectl; docs/development.md has the rest.

NGINX_SRC ?= /usr/share/nginx/src
NGINX_BIN ?= /usr/sbin/nginx
BUILD     ?= build
PYTHON    ?= /usr/bin/python3
CCACHE    ?= $(shell command -v ccache)
CFLAGS    ?= -g
PREFIX    ?= /usr/local
PORT      ?= 8080
CORES     ?= $(shell nproc)

export BUILD NGINX_BIN

MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(CORES)) \
             --no-builtin-rules --no-print-directory

SRC        := ngx_paste_module
MODULE     := $(BUILD)/ngx_http_paste_module.so
NGX        := $(BUILD)/nginx
NGX_LIST   := $(NGX)/objs/ngx_http_paste_module_modules.c
SANITIZERS := -fsanitize=address,undefined -fno-sanitize=nonnull-attribute \
              -fno-sanitize-recover=all -fno-omit-frame-pointer

SOURCES    := $(sort $(shell find $(SRC) -name '*.c')) $(BUILD)/embedded.c
MODEL      := $(filter $(SRC)/model/% $(BUILD)/%,$(SOURCES))
CLI        := $(wildcard cli/*.c)
UNIT_TESTS := $(patsubst t/%.c,$(BUILD)/%,$(wildcard t/unit/*.c))
FUZZERS    := $(patsubst t/%.c,$(BUILD)/%,$(wildcard t/fuzz/*.c))
C_FILES    := $(shell find $(wildcard $(SRC) cli t bench) -name '*.[ch]')

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

FLAGS := -Wall -Wextra -Werror $(file < scripts/cflags) -fPIC -fno-plt \
         $(SANITIZE) $(CFLAGS)
LIBS  := -Wl,--as-needed $(strip $(file < scripts/libraries))

# model/ is compiled without these, which keeps nginx out of it.
NGX_INCLUDES = $(addprefix -isystem ,$(shell pg_config --includedir) \
    $(NGX)/objs $(addprefix $(NGX)/src/,core event event/modules event/quic \
    os/unix http http/modules http/v2 http/v3))


.PHONY: all module deps run install uninstall deb clean force
.PHONY: test check unit asan test-asan test-deb fuzzers fuzz bench
.PHONY: lint tidy format
.DELETE_ON_ERROR:
.SECONDARY:

all: module $(if $(CLI),$(BUILD)/pastectl)

module: $(MODULE)


# Building

# Rewritten only when its text changes, so that what depends on it is rebuilt
# for other flags, another nginx or a removed file.
$(BUILD)/%.stamp: force
	@mkdir -p $(@D)
	@echo '$(STAMP)' | cmp -s - $@ || echo '$(STAMP)' > $@

$(BUILD)/nginx.stamp: STAMP = $(NGINX_SRC) $(shell $(NGINX_BIN) -V 2>&1 | cksum)
$(BUILD)/flags.stamp: STAMP = $(CC) $(CPPFLAGS) $(FLAGS)
$(BUILD)/link.stamp: STAMP = $(SOURCES) $(CLI) $(LDFLAGS) $(LIBS)

$(NGX_LIST): $(BUILD)/nginx.stamp config scripts/configure-nginx
	scripts/configure-nginx $(NGINX_SRC) $(NGINX_BIN) $(NGX)

$(BUILD)/embedded.c: $(shell scripts/embed --inputs)
	@mkdir -p $(@D)
	scripts/embed > $@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags.stamp
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CCACHE) $(CC) -I $(SRC) $(CPPFLAGS) $(FLAGS) $(EXTRA) -MMD -MP -c -o $@ $<

NGX_OBJECTS := $(call objects,$(filter-out $(MODEL),$(SOURCES)) $(NGX_LIST))

$(NGX_OBJECTS): $(NGX_LIST)
$(NGX_OBJECTS): private EXTRA = $(NGX_INCLUDES)
$(call objects,$(NGX_LIST)): private EXTRA += -fvisibility=default

define link
@mkdir -p $(@D)
@echo "LD $@"
@$(CC) $(FLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(LIBS) $(1)
endef

$(MODULE): $(NGX_OBJECTS) $(call objects,$(MODEL)) $(BUILD)/link.stamp
	$(call link,-shared)

$(BUILD)/model.a: $(call objects,$(MODEL)) $(BUILD)/link.stamp
	@rm -f $@
	@$(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/pastectl: $(call objects,$(CLI)) $(BUILD)/model.a
	$(call link,-lcsv)

$(BUILD)/unit/%: $(BUILD)/obj/t/unit/%.o $(BUILD)/model.a
	$(call link,-lcmocka)

$(BUILD)/fuzz/%: $(BUILD)/obj/t/fuzz/%.o $(BUILD)/model.a
	$(call link,-fsanitize=fuzzer)

-include $(wildcard $(patsubst %.o,%.d, \
    $(call objects,$(SOURCES) $(filter %.c,$(C_FILES)))))


clean:
	rm -rf $(BUILD)


# Running and installing

deps:
	@scripts/install-packages build

run:
	@scripts/install-packages build run
	@$(MAKE) all
	@exec $(PYTHON) -m scripts.run $(PORT)

nginx_option = $(patsubst --$(1)=%,%,$(filter --$(1)=%,$(shell $(NGINX_BIN) -V 2>&1)))

MODULES ?= $(or $(call nginx_option,modules-path), \
    $(or $(call nginx_option,prefix),/usr/local/nginx)/modules)
SHARE   := $(DESTDIR)$(PREFIX)/share

# Debian's nginx loads whatever this directory names; in the package, dh_nginx
# sees to that.
ENABLED = $(wildcard $(DESTDIR)$(dir $(call nginx_option,conf-path))modules-enabled)
ENABLER = $(addsuffix /50-mod-http-paste.conf,$(ENABLED))

install: all
	install -D -m 644 -t $(DESTDIR)$(MODULES) $(MODULE)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/pastectl
	install -D -m 644 -t $(SHARE)/man/man1 cli/pastectl.1
	rm -rf $(SHARE)/ngx_paste
	install -d $(SHARE)/ngx_paste
	cp -R sql conf.examples $(SHARE)/ngx_paste
	$(if $(ENABLER),echo 'load_module $(MODULES)/$(notdir $(MODULE));' \
	    | install -m 644 /dev/stdin $(ENABLER))

uninstall:
	rm -rf $(ENABLER) $(DESTDIR)$(MODULES)/$(notdir $(MODULE)) \
	    $(DESTDIR)$(PREFIX)/bin/pastectl $(SHARE)/man/man1/pastectl.1 \
	    $(SHARE)/ngx_paste

# From a copy, because dpkg-buildpackage writes in and beside the source.
deb:
	@scripts/install-packages build
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/source
	cp -R Makefile config* *.md $(SRC) cli conf.examples debian docs scripts \
	    sql $(BUILD)/deb/source
	cd $(BUILD)/deb/source && env -u MAKEFLAGS -u BUILD dpkg-buildpackage -b -uc
	cp $(BUILD)/deb/libnginx-mod-http-paste_*.deb $(BUILD)


# Checking

FUZZ_SECONDS ?= 10
TESTS        ?= -n $(CORES) --dist loadfile

ASAN := BUILD=$(BUILD)/asan SANITIZE='$(SANITIZERS)'

test:
	@scripts/install-packages build run test
	@$(MAKE) check

check: all unit
	$(PYTHON) -m pytest $(TESTS)

unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

asan:
	$(MAKE) $(ASAN) all

test-asan:
	$(MAKE) $(ASAN) test

# The examples, on the module as it was built and stripped for the package.
test-deb: deb
	@scripts/install-packages run test
	dpkg-deb -x $(BUILD)/deb/libnginx-mod-http-paste_*.deb $(BUILD)/deb/root
	BUILD=$(BUILD)/deb/root$(MODULES) $(PYTHON) -m pytest t/test_examples.py

fuzzers: $(FUZZERS)

fuzz:
	@scripts/install-packages build lint
	$(MAKE) BUILD=$(BUILD)/clang CC=clang \
	    SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' fuzzers
	scripts/fuzz $(BUILD)/clang/fuzz $(FUZZ_SECONDS) $(FUZZ)

bench:
	@scripts/install-packages build run bench
	@$(MAKE) all
	$(PYTHON) -m bench $(ROWS)

lint:
	@scripts/install-packages build lint
	@echo clang-format
	@clang-format --dry-run -Werror $(C_FILES)
	$(PYTHON) -m flake8 bench scripts t
	$(PYTHON) -m mypy
	shellcheck .ci/run $(shell grep -l '^#!/bin/' -d skip scripts/*)
	shellcheck -s sh -e SC1091,SC2034,SC2154 config config.make
	$(MAKE) --keep-going tidy

tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

# The object stands for the file and all its headers.
$(BUILD)/tidy/%.c.ok: $(BUILD)/obj/%.o .clang-tidy $(NGX_LIST)
	@echo "TIDY $*.c"
	@clang-tidy --quiet $*.c -- -I $(SRC) $(NGX_INCLUDES) \
	    $(filter -D%,$(FLAGS)) -fno-caret-diagnostics
	@mkdir -p $(@D)
	@touch $@

format:
	clang-format -i $(C_FILES)
