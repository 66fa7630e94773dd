# Run by nginx's configure after it has written its Makefile.

paste_objs=$(echo "$paste_srcs" | tr ' ' '\n' \
    | sed "s|.*/\([^/]*/[^/]*\)\.c\$|$NGX_OBJS/addon/\1.o|")

cat << END >> "$NGX_MAKEFILE"

$(echo $paste_objs): CFLAGS += $(cat "$ngx_addon_dir/scripts/cflags")

$paste_embedded: $(echo $("$ngx_addon_dir/scripts/embed" --inputs))
	mkdir -p \$(@D)
	$ngx_addon_dir/scripts/embed > \$@.new
	mv \$@.new \$@

END
