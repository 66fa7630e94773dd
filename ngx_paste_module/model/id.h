/*
 * Ids, tokens and the hashes that stand for secrets in the database.
 */

#ifndef PASTE_ID_H
#define PASTE_ID_H


#include "model/str.h"


#define PASTE_HASH_LEN  32
#define PASTE_ID_MAX    22
#define PASTE_TOKEN_LEN 32 /* base62: 190 bits */

/* API keys and session cookies are this prefix and a token. */
#define PASTE_KEY_PREFIX "pk_"


/* Holds the store's secret, ready to hash.  For one thread only. */
typedef struct paste_minter_s paste_minter_t;


paste_minter_t *paste_minter_create(const unsigned char secret[PASTE_HASH_LEN]);
void            paste_minter_free(paste_minter_t *minter);

/* HMAC-SHA-256 of parts, each with its length, so that they cannot run on. */
bool paste_minter_hash(paste_minter_t *minter, const paste_str_t *parts,
                       size_t count, unsigned char hash[PASTE_HASH_LEN]);

/* Writes the first len (up to PASTE_TOKEN_LEN) base62 digits of hash. */
void paste_base62(unsigned char *out, size_t len,
                  const unsigned char hash[PASTE_HASH_LEN]);

/*
 * Up to PASTE_HASH_LEN bytes from OpenSSL's generator.  They are drawn ahead,
 * so neither of these is for a process that will fork.
 */
bool paste_random(unsigned char *out, size_t len);
bool paste_token_create(unsigned char token[PASTE_TOKEN_LEN]);

/* SHA-256: enough for secrets that are random to begin with. */
void paste_token_hash(paste_str_t token, unsigned char hash[PASTE_HASH_LEN]);


#endif
