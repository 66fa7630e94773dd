/*
 * libqrencode lays the modules out; this draws them.
 */

#include <png.h>
#include <qrencode.h>
#include <stdio.h>

#include "model/qr.h"


#define MARGIN 4 /* modules, as the standard asks */
#define SCALE  8 /* pixels to a module */

#define SVG_HEAD                                                               \
    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\""   \
    " viewBox=\"0 0 %zu %zu\" shape-rendering=\"crispEdges\">"                 \
    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/><path d=\""
#define SVG_RUN  "M%zu %zuh%zuv1h-%zuz"
#define SVG_TAIL "\"/></svg>\n"


/* A byte for each module, margin included: 1 where it is dark. */
static unsigned char *
encode(const paste_pool_t *pool, paste_str_t text, size_t *side)
{
    int            x, y;
    QRcode        *code;
    unsigned char *modules;

    code = QRcode_encodeData(text.len, text.data, 0, QR_ECLEVEL_M);
    if (code == NULL) {
        return NULL;
    }

    *side = code->width + 2 * MARGIN;
    modules = paste_alloc(pool, *side * *side);

    if (modules != NULL) {
        memset(modules, 0, *side * *side);

        for (y = 0; y < code->width; y++) {
            for (x = 0; x < code->width; x++) {
                modules[(y + MARGIN) * *side + x + MARGIN] =
                    code->data[y * code->width + x] & 1;
            }
        }
    }

    QRcode_free(code);

    return modules;
}


bool
paste_qr_svg(const paste_pool_t *pool, paste_str_t text, paste_str_t *image)
{
    char          *svg, *p;
    size_t         side, i, run;
    unsigned char *modules;

    modules = encode(pool, text, &side);
    if (modules == NULL) {
        return false;
    }

    /* No number is wider than its "%zu", but for the two in pixels. */
    svg = paste_alloc(pool, sizeof(SVG_HEAD SVG_TAIL) + 2
                                + side * side / 2 * sizeof(SVG_RUN));
    if (svg == NULL) {
        return false;
    }

    p = svg + sprintf(svg, SVG_HEAD, side * SCALE, side * SCALE, side, side);

    for (i = 0; i < side * side; i += run + 1) {

        /* The margin ends every run within its row. */
        for (run = 0; modules[i + run]; run++) {
            /* void */
        }

        if (run) {
            p += sprintf(p, SVG_RUN, i % side, i / side, run, run);
        }
    }

    *image = paste_bytes(svg, stpcpy(p, SVG_TAIL) - svg);

    return true;
}


bool
paste_qr_png(const paste_pool_t *pool, paste_str_t text, paste_str_t *image)
{
    static const unsigned char palette[] = { 0xff, 0x00 };

    size_t           side, x, y;
    unsigned char   *modules, *pixels;
    png_alloc_size_t size;
    png_image        png = { .version = PNG_IMAGE_VERSION,
                             .format = PNG_FORMAT_GRAY | PNG_FORMAT_FLAG_COLORMAP,
                             .colormap_entries = sizeof(palette) };

    modules = encode(pool, text, &side);
    if (modules == NULL) {
        return false;
    }

    png.width = png.height = side * SCALE;
    size = PNG_IMAGE_PNG_SIZE_MAX(png);

    pixels = paste_alloc(pool, PNG_IMAGE_SIZE(png));
    image->data = paste_alloc(pool, size);

    if (pixels == NULL || image->data == NULL) {
        return false;
    }

    for (y = 0; y < png.height; y++) {
        for (x = 0; x < png.width; x++) {
            pixels[y * png.width + x] = modules[y / SCALE * side + x / SCALE];
        }
    }

    if (!png_image_write_to_memory(&png, image->data, &size, 0, pixels, 0,
                                   palette)) {
        return false;
    }

    image->len = size;

    return true;
}
