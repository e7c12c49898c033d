/* A module for GTK 2 and 3 that turns off the list of completions below the name in a file dialog.

   The list also opens when the folder changes, and it swallows the next click, which is mostly the one on Save. */

unsigned long gtk_widget_get_type(void);
void *g_type_class_ref(unsigned long);
unsigned g_signal_lookup(const char *, unsigned long);
unsigned long g_signal_add_emission_hook(unsigned, unsigned, void *, void *, void *);
void *g_value_get_object(void *);
const char *g_type_name_from_instance(void *);
void *gtk_entry_get_completion(void *);
void gtk_entry_completion_set_popup_completion(void *, int);
void g_module_make_resident(void *);
int strcmp(const char *, const char *);

static int mapped(void *hint, unsigned count, void *values, void *data) {
    void *widget = g_value_get_object(values);
    if (!strcmp(g_type_name_from_instance(widget), "GtkFileChooserEntry"))
        gtk_entry_completion_set_popup_completion(gtk_entry_get_completion(widget), 0);
    return 1;
}

/* GTK unloads a module that leaves its list, which Chromium empties. The hook must outlive that. */
const char *g_module_check_init(void *module) {
    g_module_make_resident(module);
    return 0;
}

void gtk_module_init(int *count, char ***arguments) {
    g_type_class_ref(gtk_widget_get_type());
    g_signal_add_emission_hook(g_signal_lookup("map", gtk_widget_get_type()), 0, mapped, 0, 0);
}
