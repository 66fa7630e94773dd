/*
 * Ids and tokens: see id.h.
 */

/* SHA256_Init() cannot fail, and its successors are several times slower. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "model/id.h"


/* 62^8 leaves 16 bits of a word spare, which makes the digits all but even. */
#define DIGITS_PER_WORD 8

#define RESERVE_LEN 2048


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


/* A call to OpenSSL costs as much for a few bytes as for a few thousand. */

bool
paste_random(unsigned char *out, size_t len)
{
    static _Thread_local unsigned char reserve[RESERVE_LEN];
    static _Thread_local size_t        left;

    if (left < len) {
        if (RAND_bytes(reserve, RESERVE_LEN) != 1) {
            return false;
        }

        left = RESERVE_LEN;
    }

    left -= len;

    memcpy(out, reserve + left, len);
    memset(reserve + left, 0, len);

    return true;
}


bool
paste_token_create(unsigned char token[PASTE_TOKEN_LEN])
{
    unsigned char random[PASTE_HASH_LEN];

    if (!paste_random(random, sizeof(random))) {
        return false;
    }

    paste_base62(token, PASTE_TOKEN_LEN, random);

    return true;
}


void
paste_token_hash(paste_str_t token, unsigned char hash[PASTE_HASH_LEN])
{
    SHA256_CTX sha;

    SHA256_Init(&sha);
    SHA256_Update(&sha, token.data, token.len);
    SHA256_Final(hash, &sha);
}
