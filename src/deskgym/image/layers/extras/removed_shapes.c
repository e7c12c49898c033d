/* Linked into LibreOffice, to take a removed shape, picture or chart out of the accessibility tree.

   Calc and Impress keep lists of shapes for that tree, and miss some removals. Calc misses that of a workbook's last
   shape, and others when its binary search of the list fails. Both miss that of a shape that a script made. The
   accessible object then stays, with a bare pointer to the shape, and crashes LibreOffice once the shape is freed.
   Here a second listener to the drawing model removes such objects.

   The structures are those of LibreOffice 7.4 on 64-bit Linux. */

void *dlopen(const char *, int);
void *dlsym(void *, const char *);
void *memcpy(void *, const void *, unsigned long);
void *memmove(void *, const void *, unsigned long);
int strcmp(const char *, const char *);

#define RTLD_NOW 2
#define DRAWING_HINT 0x49
#define OBJECT_REMOVED 5
#define PREVENT_DUPLICATES 1
#define MAX_VIEWS 256
#define CALC_LIST "16ScChildrenShapes"
#define IMPRESS_DOCUMENT "18SdXImpressDocument"

#define start_listening _ZN11SfxListener14StartListeningER14SfxBroadcaster17DuplicateHandling
#define count_listeners _ZNK14SfxBroadcaster15GetSizeOfVectorEv
#define get_listener _ZNK14SfxBroadcaster11GetListenerEm
#define object_of _ZN9SdrObject22getSdrObjectFromXShapeERKN3com3sun4star3uno9ReferenceINS3_10XInterfaceEEE
#define dispose _ZN4cppu27WeakComponentImplHelperBase7disposeEv
#define release _ZN13accessibility15AccessibleShape7releaseEv
#define make_manager _ZN13accessibility15ChildrenManagerC1ERKN3com3sun4star3uno9ReferenceINS3_13accessibility11XAccessibleEEERKNS5_INS3_7drawing7XShapesEEERKNS_23AccessibleShapeTreeInfoERNS_21AccessibleContextBaseE
#define destroy_manager _ZN13accessibility15ChildrenManagerD1Ev

#define TEXT(symbol) #symbol
#define ORIGINAL(symbol) dlsym(dlopen("libmergedlo.so", RTLD_NOW), TEXT(symbol))

unsigned long count_listeners(void *);
void *get_listener(void *, unsigned long);
void *object_of(void **);
void dispose(void *);
void release(void *);

struct hint { /* SdrHint */
    void *methods;
    int id, kind;
    void *object;
};

struct accessible { /* accessibility::AccessibleShape */
    char others[0x150];
    void *object;
};

struct calc_entry { /* ScAccessibleShapeData */
    struct accessible *accessible;
    char others[0x10];
    void *shape;
};

struct calc_list { /* ScChildrenShapes. A null entry stands for the cells. */
    char others[0x28];
    struct calc_entry **begin, **end;
};

struct impress_entry { /* accessibility::ChildDescriptor */
    void *shape;
    long **interface; /* A base class of the accessible object. */
    long other;
};

struct impress_list { /* accessibility::ChildrenManagerImpl, to which a ChildrenManager points. */
    char others[0x88];
    struct impress_entry *begin, *end;
};

/* One for each view of Impress or Draw. Everything here runs under the lock of the user interface. */
static struct impress_list **managers[MAX_VIEWS];

static int has_type(void ***listener, const char *name) {
    const char **type_info = (*listener)[-1];
    return !strcmp(type_info[1], name);
}

static void drop_from_calc(struct calc_list *list, void *removed) {
    for (long index = list->end - list->begin; index-- > 0;) {
        struct calc_entry **place = list->begin + index, *entry = *place;
        if (!entry)
            continue;
        struct accessible *accessible = entry->accessible;
        void *object = accessible ? accessible->object : object_of(&entry->shape);
        if (object && object != removed)
            continue;
        list->end--;
        memmove(place, place + 1, (list->end - place) * sizeof *place);
        entry->accessible = 0; /* The entry is not freed, because a hash map of Calc's still points to it. */
        if (accessible) {
            dispose(accessible);
            release(accessible);
        }
    }
}

static void drop_from_impress(struct impress_list *list, void *removed) {
    for (struct impress_entry *entry = list->begin; entry < list->end; entry++) {
        if (!entry->interface)
            continue;
        struct accessible *accessible = (void *)((char *)entry->interface + (*entry->interface)[-2]);
        if (accessible->object != removed || object_of(&entry->shape))
            continue; /* Impress itself finds an entry that still leads to its shape. */
        list->end--;
        memmove(entry, entry + 1, (list->end - entry) * sizeof *entry);
        dispose(accessible); /* It is not released, because the list may point to it as the focused one. */
        return;
    }
}

static void notify(void *self, void *model, struct hint *hint) {
    if (hint->id != DRAWING_HINT || hint->kind != OBJECT_REMOVED)
        return;
    for (unsigned long index = 0; index < count_listeners(model); index++) {
        void *listener = get_listener(model, index);
        if (listener && has_type(listener, CALC_LIST))
            drop_from_calc(listener, hint->object);
    }
    for (int index = 0; index < MAX_VIEWS; index++)
        if (managers[index])
            drop_from_impress(*managers[index], hint->object);
}

/* Our one SfxListener listens to every model that one of these two types listens to. */
void start_listening(void *listener, void *model, int duplicates) {
    static void (*original)(void *, void *, int);
    static void *ours[16]; /* Several times the size of an SfxListener. */
    static void *table[5]; /* An offset, the type, two destructors and Notify(). */
    if (!original) {
        memcpy(table, ORIGINAL(_ZTV11SfxListener), sizeof table);
        table[4] = notify;
        ours[0] = table + 2;
        original = ORIGINAL(start_listening);
    }
    original(listener, model, duplicates);
    if (has_type(listener, CALC_LIST) || has_type(listener, IMPRESS_DOCUMENT))
        original(ours, model, PREVENT_DUPLICATES);
}

static void replace_manager(void *old, void *new) {
    for (int index = 0; index < MAX_VIEWS; index++)
        if (managers[index] == old) {
            managers[index] = new;
            return;
        }
}

void make_manager(void *manager, void *parent, void *shapes, void *tree_info, void *context) {
    void (*original)(void *, void *, void *, void *, void *) = ORIGINAL(make_manager);
    original(manager, parent, shapes, tree_info, context);
    replace_manager(0, manager);
}

void destroy_manager(void *manager) {
    void (*original)(void *) = ORIGINAL(destroy_manager);
    replace_manager(manager, 0);
    original(manager);
}
