/* Makes Chromium's file dialogs work like those of other applications.
 *
 * Chromium loads this library twice: as a GTK module, which gives Enter its usual meaning, and through LD_PRELOAD,
 * which adds the dialogs to the accessibility tree. Chromium loads GTK late, so its functions are looked up by name.
 */

void *dlsym(void *, const char *);

#define NEXT ((void *)-1)
#define CALL(result, function) ((result (*)())dlsym(0, #function))
#define GTK_RESPONSE_ACCEPT -3
#define CHROMIUM_RESPONSE_ACCEPT 0

typedef unsigned long GType;
typedef struct GList {
    void *data;
    struct GList *next;
} GList;

static int gtk_is_ready;

/* Chromium gives the button that saves or opens a response of its own, so that a page cannot trick a held key into
 * pressing it. GTK then does not know the button, and neither Enter nor a double click works. This replaces it. */
static void accept_by_default(void *dialog) {
    void *button = CALL(void *, gtk_dialog_get_widget_for_response)(dialog, CHROMIUM_RESPONSE_ACCEPT);
    if (button) {
        CALL(void *, gtk_dialog_add_button)(dialog, CALL(char *, gtk_button_get_label)(button), GTK_RESPONSE_ACCEPT);
        CALL(void, gtk_widget_destroy)(button);
    }
    CALL(void, gtk_dialog_set_default_response)(dialog, GTK_RESPONSE_ACCEPT);
}

static int is_a(void *widget, const char *type_name) {
    GType type = CALL(GType, g_type_from_name)(type_name);
    return type && CALL(int, g_type_check_instance_is_a)(widget, type);
}

static int on_map(void *hint, unsigned count, void *arguments, void *data) {
    void *widget = CALL(void *, g_value_get_object)(arguments);
    if (is_a(widget, "GtkFileChooserDialog"))
        accept_by_default(widget);
    return 1; /* The hook stays. */
}

void gtk_module_init(int *argc, char ***argv) {
    GType widget = CALL(GType, gtk_widget_get_type)();
    CALL(void *, g_type_class_ref)(widget); /* A class has no signals until it is first used. */
    unsigned map = CALL(unsigned, g_signal_lookup)("map", widget);
    CALL(unsigned long, g_signal_add_emission_hook)(map, 0, on_map, (void *)0, (void *)0);
    gtk_is_ready = 1;
}

/* Count GTK's windows that are on the screen, and store the one at `index` in `found`. */
static int gtk_windows(int index, void **found) {
    int count = 0;
    GList *windows = CALL(GList *, gtk_window_list_toplevels)();
    for (GList *item = windows; item; item = item->next)
        if (CALL(int, gtk_widget_get_mapped)(item->data) && count++ == index)
            *found = item->data;
    CALL(void, g_list_free)(windows);
    return count;
}

static int is_root(void *object) {
    static void *(*root)(void);
    if (!root)
        root = dlsym(NEXT, "atk_get_root");
    return gtk_is_ready && object == root();
}

static int own_children(void *object) {
    static int (*next)(void *);
    if (!next)
        next = dlsym(NEXT, "atk_object_get_n_accessible_children");
    return next(object);
}

/* Chromium replaces GTK's root of the tree with one that lists only its own windows. GTK's are put after them. */
int atk_object_get_n_accessible_children(void *object) {
    return own_children(object) + (is_root(object) ? gtk_windows(-1, 0) : 0);
}

void *atk_object_ref_accessible_child(void *object, int index) {
    static void *(*next)(void *, int);
    if (!next)
        next = dlsym(NEXT, "atk_object_ref_accessible_child");
    void *window = 0;
    if (is_root(object))
        gtk_windows(index - own_children(object), &window);
    if (!window)
        return next(object, index);
    return CALL(void *, g_object_ref)(CALL(void *, gtk_widget_get_accessible)(window));
}
