/* The designs that came before CTIDH, at 512 bits, for study. All of it takes VARIABLE TIME, and so
 * leaks its secrets.
 *
 * A curve is its coefficient A, little-endian. Contexts are immutable. Paper titles:
 *   [MR]   "A faster way to the CSIDH"
 *   [HKPH] "On the Performance Analysis for CSIDH-Based Cryptosystems" */
#ifndef CSIDH_EARLIER_H
#define CSIDH_EARLIER_H

#include "csidh.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CSIDH_EARLIER_BYTES 64

/* The set of curves that is acted on. p1 is the prime of ctidh-512, with its 74 ells, and
 * p2 = 16 * 9 * 11 * (the first 73 of those) - 1. */
typedef enum {
    CSIDH_EARLIER_FLOOR,   /* y^2 = x^3 + Ax^2 + x over p1 */
    CSIDH_EARLIER_SURFACE, /* the same over p2, where A + 2 and A - 2 are squares */
    CSIDH_EARLIER_TWEAKED, /* y^2 = x^3 + Ax^2 - x over p2 */
} csidh_earlier_curves;

/* How an isogeny of degree 2d + 1 finds its codomain. */
typedef enum {
    CSIDH_EARLIER_RENES,        /* 6d products */
    CSIDH_EARLIER_FOUR_TORSION, /* 5d; not for tweaked curves */
    CSIDH_EARLIER_TWO_TORSION,  /* one more image; only for CSIDH_EARLIER_SURFACE */
    CSIDH_EARLIER_EDWARDS,      /* 2d; not for tweaked curves */
} csidh_earlier_codomain;

/* These choices change the cost of an action, and never its result. */
typedef struct {
    csidh_earlier_codomain codomain;
    bool keep_form;     /* ladders keep (A + 2C : 4C), and do not make it anew at each step */
    bool descending;    /* the largest ell goes first */
    bool faster_images; /* 4d products for an image, and not 6d; not for tweaked curves */
} csidh_earlier_method;

typedef struct csidh_earlier_context csidh_earlier_context;

/* `backend` is a name, or NULL for the fastest one present. */
csidh_status csidh_earlier_context_new(csidh_earlier_context **out, csidh_earlier_curves curves,
                                       const char *backend);
void csidh_earlier_context_free(csidh_earlier_context *context);

/* Writes the curve that keys start from. */
void csidh_earlier_base_curve(const csidh_earlier_context *context, uint8_t *curve);

/* Proves that `key` is in the context's set of curves, and is not the base curve. */
csidh_status csidh_earlier_validate_var(const csidh_earlier_context *context, const uint8_t *key,
                                        csidh_counts *counts);

/* Replaces `curve`, which must be in the set, by its image under an ideal class. `odd` holds one
 * exponent for each ell. `even` is the exponent of (4, pi - 1) on the floor and of (2, (pi - 1)/2)
 * on tweaked curves, and is otherwise 0. */
csidh_status csidh_earlier_act_var(const csidh_earlier_context *context,
                                   csidh_earlier_method method, uint8_t *curve, int16_t even,
                                   const int16_t *odd, csidh_counts *counts);

#ifdef __cplusplus
}
#endif

#endif
