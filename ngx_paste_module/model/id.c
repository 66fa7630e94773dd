/*
 * Ids and tokens: see id.h.
 */

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "model/id.h"


/* 62^8 leaves 16 bits of a word spare, which makes the digits all but even. */
#define DIGITS_PER_WORD 8


/* The minter is OpenSSL's keyed context, under a name of our own. */
#define mac_of(minter) ((EVP_MAC_CTX *) (minter))


paste_minter_t *
paste_minter_create(const unsigned char secret[PASTE_HASH_LEN])
{
    EVP_MAC     *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    EVP_MAC_CTX *mac = hmac ? EVP_MAC_CTX_new(hmac) : NULL;
    OSSL_PARAM   params[] = {
          OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 0),
          OSSL_PARAM_construct_end(),
    };

    EVP_MAC_free(hmac);

    if (mac != NULL && !EVP_MAC_init(mac, secret, PASTE_HASH_LEN, params)) {
        EVP_MAC_CTX_free(mac);
        return NULL;
    }

    return (paste_minter_t *) mac;
}


void
paste_minter_free(paste_minter_t *minter)
{
    EVP_MAC_CTX_free(mac_of(minter));
}


bool
paste_minter_hash(paste_minter_t *minter, const paste_str_t *parts,
                  size_t count, unsigned char hash[PASTE_HASH_LEN])
{
    size_t        i, len;
    unsigned char prefix[4];

    if (!EVP_MAC_init(mac_of(minter), NULL, 0, NULL)) {
        return false;
    }

    for (i = 0; i < count; i++) {
        len = parts[i].len;

        prefix[0] = len >> 24;
        prefix[1] = len >> 16;
        prefix[2] = len >> 8;
        prefix[3] = len;

        if (!EVP_MAC_update(mac_of(minter), prefix, sizeof(prefix))
            || (len && !EVP_MAC_update(mac_of(minter), parts[i].data, len)))
        {
            return false;
        }
    }

    return EVP_MAC_final(mac_of(minter), hash, &len, PASTE_HASH_LEN);
}


void
paste_base62(unsigned char *out, size_t len,
             const unsigned char hash[PASTE_HASH_LEN])
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 "abcdefghijklmnopqrstuvwxyz";

    size_t   i, byte;
    uint64_t word = 0;

    for (i = 0; i < len; i++) {

        if (i % DIGITS_PER_WORD == 0) {
            for (byte = 0; byte < sizeof(word); byte++) {
                word = word << 8 | *hash++;
            }
        }

        out[i] = digits[word % 62];
        word /= 62;
    }
}


bool
paste_token_create(unsigned char token[PASTE_TOKEN_LEN])
{
    unsigned char random[PASTE_HASH_LEN];

    if (RAND_bytes(random, sizeof(random)) != 1) {
        return false;
    }

    paste_base62(token, PASTE_TOKEN_LEN, random);

    return true;
}


void
paste_token_hash(paste_str_t token, unsigned char hash[PASTE_HASH_LEN])
{
    SHA256(token.data, token.len, hash);
}
