/* Linked into VLC, which scales and draws a paused frame again every 80 ms. Without a graphics card, that keeps a
   core busy. Here a frame that has not changed is neither scaled again nor sent to the X server again. */

typedef unsigned char byte;
typedef unsigned long size_t;

void *dlopen(const char *, int);
void *dlsym(void *, const char *);
void *realloc(void *, size_t);
void free(void *);
int memcmp(const void *, const void *, size_t);
void *memcpy(void *, const void *, size_t);
void *shmat(int, const void *, int);
int shmdt(const void *);
int pthread_mutex_lock(void *);
int pthread_mutex_unlock(void *);

#define RTLD_NOW 2
#define SHM_RDONLY 010000
#define XCB_CW_EVENT_MASK 2048
#define XCB_EVENT_MASK_EXPOSURE 32768

/* Only VLC's plug-ins load these libraries, so they are opened by name. */
#define LOAD(library, name) (name = dlsym(dlopen(library, RTLD_NOW), #name))
#define ORIGINAL(library, name) dlsym(dlopen(library, RTLD_NOW), name)
#define AVUTIL "libavutil.so.57"
#define SWSCALE "libswscale.so.6"
#define XCB "libxcb.so.1"
#define XCB_SHM "libxcb-shm.so.0"

typedef struct {
    byte *data;
    size_t size;
} Buffer;

static int resize(Buffer *buffer, long size) {
    byte *data = size > 0 ? realloc(buffer->data, size) : 0;
    if (data)
        buffer->data = data;
    buffer->size = data ? size : 0;
    return data != 0;
}

/* Whether the buffer holds these bytes already. Afterwards it does. */
static int remember(Buffer *buffer, const void *data, size_t size) {
    if (buffer->size == size && !memcmp(buffer->data, data, size))
        return 1;
    if (resize(buffer, size))
        memcpy(buffer->data, data, size);
    return 0;
}

/* Scaling */

typedef struct {
    long width, height, format;
} Shape;

static int (*av_opt_get_int)(void *, const char *, int, long *);
static int (*av_image_get_buffer_size)(int, int, int, int);
static int (*av_image_copy_to_buffer)(byte *, int, byte **, const int *, int, int, int, int);
static int (*av_image_fill_arrays)(byte **, int *, byte *, int, int, int, int);
static void (*av_image_copy)(byte **, const int *, byte **, const int *, int, int, int);
static long scaling_lock[8];  /* A mutex of zeros is unlocked. */

static void read_shape(Shape *shape, void *context, const char *width, const char *height, const char *format) {
    av_opt_get_int(context, width, 0, &shape->width);
    av_opt_get_int(context, height, 0, &shape->height);
    av_opt_get_int(context, format, 0, &shape->format);
}

static int pack(Buffer *buffer, const Shape *shape, byte **planes, const int *strides) {
    return resize(buffer, av_image_get_buffer_size(shape->format, shape->width, shape->height, 1)) &&
           av_image_copy_to_buffer(
               buffer->data, buffer->size, planes, strides, shape->format, shape->width, shape->height, 1) > 0;
}

static void unpack(const Buffer *buffer, const Shape *shape, byte **planes, const int *strides) {
    byte *packed[4];
    int packed_strides[4];
    av_image_fill_arrays(packed, packed_strides, buffer->data, shape->format, shape->width, shape->height, 1);
    av_image_copy(planes, strides, packed, packed_strides, shape->format, shape->width, shape->height);
}

int sws_scale(void *context, byte **source, const int *source_strides, int top, int rows, byte **target,
              const int *target_strides) {
    static int (*original)(void *, byte **, const int *, int, int, byte **, const int *);
    static Buffer input, last_input, last_shapes, last_output;
    Shape shapes[2] = {0};
    pthread_mutex_lock(scaling_lock);
    if (!original) {
        original = ORIGINAL(SWSCALE, "sws_scale");
        LOAD(AVUTIL, av_opt_get_int);
        LOAD(AVUTIL, av_image_get_buffer_size);
        LOAD(AVUTIL, av_image_copy_to_buffer);
        LOAD(AVUTIL, av_image_fill_arrays);
        LOAD(AVUTIL, av_image_copy);
    }
    read_shape(&shapes[0], context, "srcw", "srch", "src_format");
    read_shape(&shapes[1], context, "dstw", "dsth", "dst_format");
    int whole = top == 0 && rows == shapes[0].height && pack(&input, &shapes[0], source, source_strides);
    int same_input = whole && remember(&last_input, input.data, input.size);
    int same_shapes = remember(&last_shapes, shapes, sizeof shapes);
    int result = shapes[1].height;
    if (same_input && same_shapes && last_output.size) {
        unpack(&last_output, &shapes[1], target, target_strides);
    } else {
        result = original(context, source, source_strides, top, rows, target, target_strides);
        /* The result is kept only when a frame repeats, so that a moving picture does not pay for the copy. */
        if (!(same_input && same_shapes && result > 0 && pack(&last_output, &shapes[1], target, target_strides)))
            last_output.size = 0;
    }
    pthread_mutex_unlock(scaling_lock);
    return result;
}

/* Drawing */

#define SEGMENTS 256
#define MAPPINGS 4

static void *(*xcb_connect)(const char *, int *);
static unsigned (*xcb_change_window_attributes_checked)(void *, unsigned, unsigned, const unsigned *);
static void *(*xcb_request_check)(void *, unsigned);
static void *(*xcb_poll_for_event)(void *);
static unsigned (*xcb_no_operation_checked)(void *);
static long drawing_lock[8];
static struct {
    unsigned segment;
    int memory;
} attached[SEGMENTS];

unsigned xcb_shm_attach_checked(void *connection, unsigned segment, unsigned memory, byte read_only) {
    unsigned (*original)(void *, unsigned, unsigned, byte) = ORIGINAL(XCB_SHM, "xcb_shm_attach_checked");
    pthread_mutex_lock(drawing_lock);
    attached[segment % SEGMENTS].segment = segment;
    attached[segment % SEGMENTS].memory = memory;
    pthread_mutex_unlock(drawing_lock);
    return original(connection, segment, memory, read_only);
}

/* Whether the window may have lost its pixels since the last call. VLC leaves that to its next redrawing. */
static int exposed(unsigned window) {
    static void *connection;
    static unsigned watched;
    unsigned mask = XCB_EVENT_MASK_EXPOSURE;
    int lost = window != watched;
    if (!connection)
        connection = xcb_connect(0, 0);
    if (lost)
        free(xcb_request_check(
            connection, xcb_change_window_attributes_checked(connection, window, XCB_CW_EVENT_MASK, &mask)));
    watched = window;
    for (void *event; (event = xcb_poll_for_event(connection)); lost = 1)
        free(event);
    return lost;
}

/* Mapping a segment costs more than comparing it, so the last few stay mapped. */
static byte *pixels_of(int memory) {
    static struct {
        int memory;
        byte *pixels;
    } mapped[MAPPINGS];
    static int next;
    for (int i = 0; i < MAPPINGS; i++)
        if (mapped[i].pixels && mapped[i].memory == memory)
            return mapped[i].pixels;
    byte *pixels = shmat(memory, 0, SHM_RDONLY);
    if (pixels == (void *)-1)
        return 0;
    next = (next + 1) % MAPPINGS;
    if (mapped[next].pixels)
        shmdt(mapped[next].pixels);
    mapped[next].memory = memory;
    return mapped[next].pixels = pixels;
}

static int same_pixels(unsigned segment, unsigned offset, size_t size) {
    static Buffer last;
    byte *pixels = attached[segment % SEGMENTS].segment == segment ? pixels_of(attached[segment % SEGMENTS].memory) : 0;
    if (!pixels)
        last.size = 0;
    return pixels && remember(&last, pixels + offset, size);
}

#define PUT_IMAGE_PARAMETERS                                                                                          \
    void *connection, unsigned window, unsigned context, unsigned short total_width, unsigned short total_height,     \
        unsigned short x, unsigned short y, unsigned short width, unsigned short height, short target_x,              \
        short target_y, byte depth, byte format, byte send_event, unsigned segment, unsigned offset

unsigned xcb_shm_put_image_checked(PUT_IMAGE_PARAMETERS) {
    static unsigned (*original)(PUT_IMAGE_PARAMETERS);
    static Buffer last_place;
    int place[] = {total_width, total_height, x, y, width, height, target_x, target_y};
    pthread_mutex_lock(drawing_lock);
    if (!original) {
        original = ORIGINAL(XCB_SHM, "xcb_shm_put_image_checked");
        LOAD(XCB, xcb_connect);
        LOAD(XCB, xcb_change_window_attributes_checked);
        LOAD(XCB, xcb_request_check);
        LOAD(XCB, xcb_poll_for_event);
        LOAD(XCB, xcb_no_operation_checked);
    }
    int needless = !exposed(window);
    needless &= remember(&last_place, place, sizeof place);
    needless &= depth >= 24 && same_pixels(segment, offset, (size_t)total_width * total_height * 4);
    pthread_mutex_unlock(drawing_lock);
    if (needless && !send_event)
        return xcb_no_operation_checked(connection);
    return original(connection, window, context, total_width, total_height, x, y, width, height, target_x, target_y,
                    depth, format, send_event, segment, offset);
}
