#include "importers/perfetto/packets.h"

#include "util/bounds.h"

enum {
    PACKET_TAG = 0x0a,
    LONGEST_FRAME_HEADER = 11,
    /* After damage we look for a packet of at most this size. Recorders write smaller ones. */
    SEARCH_WINDOW = MIB,
    SEARCH_WORK_PER_BYTE = 32,
};

struct frame {
    size_t header;
    uint64_t length;
};

static bool read_frame(struct str bytes, struct frame *frame) {
    struct str rest = str_after(bytes, 1);
    if (!bytes.length || *bytes.at != PACKET_TAG || !take_varint(&rest, &frame->length))
        return false;
    frame->header = bytes.length - rest.length;
    return true;
}

static bool is_whole(struct str bytes, struct frame frame) {
    return frame.length <= bytes.length - frame.header;
}

static const Pb__Packet *unpack_frame(struct packets *packets, struct str bytes,
                                      struct frame frame) {
    arena_reset(&packets->arena);
    return arena_unpack(&packets->arena, &pb__packet__descriptor,
                        str_first(str_after(bytes, frame.header), (size_t)frame.length));
}

/* The tag byte is common inside packets too, so a candidate has to prove itself. */
static bool starts_with_packet(struct packets *packets, struct str bytes) {
    struct frame frame;
    if (!read_frame(bytes, &frame) || frame.length > SEARCH_WINDOW || !is_whole(bytes, frame))
        return false;
    struct str next = str_after(bytes, frame.header + (size_t)frame.length);
    if ((next.length && *next.at != PACKET_TAG) || (int64_t)frame.length > packets->search_budget)
        return false;
    packets->search_budget -= (int64_t)frame.length;
    const Pb__Packet *packet = unpack_frame(packets, bytes, frame);
    return packet &&
           (packet->has_sequence || packet->has_zlib_packets || packet->has_zstd_packets ||
            (packet->has_bundle && frame.length > 16 &&
             arena_unpack(&packets->arena, &pb__bundle__descriptor, binary_str(packet->bundle))));
}

/* Skips to the next packet, if there is one within `reach` bytes. */
static bool find_packet(struct packets *packets, int64_t reach) {
    while (reach > 0 && !failed(packets->arena.status)) {
        struct str window = stream_peek(packets->stream, (size_t)3 * SEARCH_WINDOW);
        size_t searched = MIN(window.length, SEARCH_WINDOW);
        for (size_t i = 1; i <= searched; i++) {
            packets->search_budget += SEARCH_WORK_PER_BYTE;
            if (starts_with_packet(packets, str_after(window, i)))
                return stream_skip(packets->stream, (int64_t)i);
        }
        if (!stream_skip(packets->stream, (int64_t)searched))
            break;
        reach -= (int64_t)searched;
    }
    return false;
}

/* `outcome` is what to report once the packets that could be inflated are used up. */
static void inflate_packets(struct packets *packets, enum codec codec, struct str packed,
                            enum packet_result outcome) {
    packets->inflated.count = 0;
    enum codec_result result =
        decompress_frame(&packets->decompressor, codec, packets->stream->source, packed,
                         &packets->inflated, MAX_SECTION_BYTES);
    if (packets->inflated.count > MAX_SECTION_BYTES)
        fail_limit(packets->arena.status, "a compressed packet", MAX_SECTION_BYTES / MIB,
                   "MiB after decompression");
    /* Damaged data inflates to plausible rubbish long before the checksum fails. */
    packets->inflated_rest = result >= CODEC_DAMAGED ? STR("") : buffer_str(&packets->inflated);
    packets->after_inflated =
        result == CODEC_ENDED || outcome == PACKETS_CUT ? outcome : PACKET_DAMAGED;
}

/* A compressed packet that is cut short still holds whole packets. */
static bool inflate_cut_packet(struct packets *packets, struct str body) {
    uint64_t length;
    bool is_zlib = str_take(&body, STR("\x92\x03"));
    if ((!is_zlib && !str_take(&body, STR("\xaa\x08"))) || !take_varint(&body, &length))
        return false;
    inflate_packets(packets, is_zlib ? CODEC_ZLIB : CODEC_ZSTD, body, PACKETS_CUT);
    return true;
}

static enum packet_result next_inflated(struct packets *packets, const Pb__Packet **packet) {
    struct str bytes = packets->inflated_rest;
    struct frame frame;
    if (!read_frame(bytes, &frame) || !is_whole(bytes, frame)) {
        enum packet_result result =
            packets->after_inflated == PACKET_READ ? PACKET_DAMAGED : packets->after_inflated;
        packets->inflated_rest.length = 0;
        packets->after_inflated = PACKET_READ;
        return result;
    }
    packets->inflated_rest = str_after(bytes, frame.header + (size_t)frame.length);
    *packet = unpack_frame(packets, bytes, frame);
    bool nested = *packet && ((*packet)->has_zlib_packets || (*packet)->has_zstd_packets);
    return *packet && !nested ? PACKET_READ : PACKET_DAMAGED;
}

/* A length that runs past the end is a cut, unless packets follow: then it is damage. */
static enum packet_result recover_from_short_packet(struct packets *packets, struct str bytes,
                                                    struct frame frame) {
    bool inflated = inflate_cut_packet(packets, str_after(bytes, frame.header));
    if (find_packet(packets, INT64_MAX)) {
        packets->inflated_rest.length = 0;
        packets->after_inflated = PACKET_READ;
        return PACKET_DAMAGED;
    }
    return inflated ? PACKET_READ : PACKETS_CUT;
}

/* Leaves `packet` NULL when what it read is waiting in the inflated bytes. */
static enum packet_result next_in_file(struct packets *packets, const Pb__Packet **packet) {
    packets->offset = packets->stream->offset;
    struct str bytes = stream_peek(packets->stream, LONGEST_FRAME_HEADER);
    struct frame frame;
    if (!bytes.length)
        return PACKETS_ENDED;
    if (!read_frame(bytes, &frame)) {
        bool cut = bytes.length < LONGEST_FRAME_HEADER && *bytes.at == PACKET_TAG;
        return !find_packet(packets, INT64_MAX) && cut ? PACKETS_CUT : PACKET_DAMAGED;
    }
    if (frame.length > MAX_PACKET_BYTES) {
        if (find_packet(packets, SEARCH_WINDOW) || !stream_peek(packets->stream, 1).length)
            return PACKET_DAMAGED;
        fail(packets->arena.status, TPIMPORT_LIMIT,
             "byte %lld: a packet is past the limit of %d MiB", (long long)packets->offset,
             MAX_PACKET_BYTES / MIB);
        return PACKETS_ENDED;
    }
    bytes = stream_peek(packets->stream, frame.header + (size_t)frame.length);
    if (!is_whole(bytes, frame))
        return recover_from_short_packet(packets, bytes, frame);
    const Pb__Packet *unpacked = unpack_frame(packets, bytes, frame);
    if (!unpacked) {
        find_packet(packets, INT64_MAX);
        return PACKET_DAMAGED;
    }
    stream_skip(packets->stream, (int64_t)bytes.length);
    if (unpacked->has_zlib_packets)
        inflate_packets(packets, CODEC_ZLIB, binary_str(unpacked->zlib_packets), PACKET_READ);
    else if (unpacked->has_zstd_packets)
        inflate_packets(packets, CODEC_ZSTD, binary_str(unpacked->zstd_packets), PACKET_READ);
    else
        *packet = unpacked;
    return PACKET_READ;
}

enum packet_result packets_next(struct packets *packets, const Pb__Packet **packet) {
    enum packet_result result = PACKET_READ;
    for (*packet = NULL; result == PACKET_READ && !*packet;) {
        if (failed(packets->arena.status))
            return PACKETS_ENDED;
        if (packets->inflated_rest.length || packets->after_inflated != PACKET_READ)
            result = next_inflated(packets, packet);
        else
            result = next_in_file(packets, packet);
    }
    return result;
}

void packets_release(struct packets *packets) {
    arena_release(&packets->arena);
    decompressor_release(&packets->decompressor);
    free(packets->inflated.items);
}
