# Run by nginx's configure after it has written its Makefile.

paste_objs=$(echo "$paste_srcs" | tr ' ' '\n' \
    | sed "s|.*/\([^/]*/[^/]*\)\.c\$|$NGX_OBJS/addon/\1.o|" | tr '\n' ' ')

cat << END >> "$NGX_MAKEFILE"

$paste_objs: CFLAGS += $(cat "$ngx_addon_dir/scripts/cflags")

$paste_embedded: $("$ngx_addon_dir/scripts/embed" --inputs | tr '\n' ' ')
	mkdir -p \$(@D)
	$ngx_addon_dir/scripts/embed > \$@.new
	mv \$@.new \$@

END
