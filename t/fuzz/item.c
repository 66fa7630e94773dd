/*
 * Whatever Redis returns is decoded within its bounds, and survives encoding.
 */

#include "fuzz.h"
#include "model/item.h"


static void
fuzz(paste_str_t input)
{
    paste_str_t           encoded;
    paste_item_t          item, again;
    paste_stamp_t         stamp;
    const paste_column_t *column;

    if (!paste_item_decode(input, &item, &stamp)) {
        return;
    }

    (void) paste_item_is_servable(&item);

    encoded.len = paste_item_encoded_size(&item);
    encoded.data = paste_alloc(&pool, encoded.len);

    paste_item_encode(encoded.data, &item, &stamp);
    assert(paste_item_decode(encoded, &again, &stamp));

    for (column = paste_columns; column < paste_columns + PASTE_COLUMNS;
         column++) {
        if (paste_column_is_string(column)) {
            assert(paste_str_equal(*paste_column_string(&item, column),
                                   *paste_column_string(&again, column)));

        } else {
            assert(*paste_column_number(&item, column)
                   == *paste_column_number(&again, column));
        }
    }
}
