# Varnish in front of edge-varnish.conf.  xkey is in the package varnish-modules.
# Purges have a listener of their own, and a Location may be 16 KB long:
#
#     varnishd -f edge-varnish.vcl -a :6081 -a purge=127.0.0.1:6091 \
#         -p http_resp_hdr_len=32k -p http_resp_size=48k \
#         -p workspace_backend=192k -p workspace_client=192k

vcl 4.1;

import xkey;

backend origin {
    .host = "127.0.0.1";
    .port = "80";
}

sub vcl_recv {
    if (local.socket == "purge") {
        return (synth(200, "Purged " + xkey.purge(req.http.Surrogate-Key)));
    }

    # A HEAD that became a GET would use up one of a link's max_visits.
    if (req.method == "HEAD") {
        return (pass);
    }

    # What may be kept is the same for every viewer, so a cookie does no harm.
    if (req.method == "GET" && !req.http.Authorization) {
        return (hash);
    }
}

sub vcl_backend_response {
    set beresp.http.xkey = beresp.http.Surrogate-Key;

    # By default an object is served for 10 s after it has expired.
    set beresp.grace = 0s;
}

sub vcl_deliver {
    unset resp.http.xkey;
}
