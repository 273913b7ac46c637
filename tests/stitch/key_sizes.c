// The sizes of the library's private structs, for the tests to allocate.
#include "crypto/stitch.h"

const size_t aes_key_size = sizeof(struct stitch_aes_key);
const size_t hmac_sha1_key_size = sizeof(struct stitch_hmac_sha1_key);
