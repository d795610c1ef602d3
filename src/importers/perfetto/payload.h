/* The payload of one Perfetto event, in any of its three encodings, as a type and values. */
#pragma once

#include "importers/perfetto/wire.h"
#include "merge/batch.h"
#include "trace.pb-c.h"

struct payload_decoder {
    struct arena arena; /* Holds the last payload's text. */
    struct map typed, dense;
    buffer signature;
    struct value values[MAX_FIELDS];
};

/* Replaces the layouts of the dense encoding. */
void payload_learn_layouts(struct payload_decoder *decoder, struct batch *batch,
                           const Pb__Bundle *bundle);
/* Sets the event's type and values. Returns false, having counted it, for one it cannot read. */
bool payload_decode(struct payload_decoder *decoder, struct batch *batch, const Pb__Event *source,
                    uint32_t symbol_generation, struct event *event);
void payload_decoder_release(struct payload_decoder *decoder);
