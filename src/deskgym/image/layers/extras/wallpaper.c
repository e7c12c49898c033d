/* Linked into Files, which asks the desktop portal to set the background. The image has no portal, because every
   other program would start it and wait for it. This does what the portal would do. */

void *g_settings_new(const char *);
int g_settings_set_string(void *, const char *, const char *);
void g_object_unref(void *);

/* Files uses the callback only to log a failure, so it is not called. */
void xdp_portal_set_wallpaper(void *portal, void *parent, const char *uri) {
    void *settings = g_settings_new("org.gnome.desktop.background");
    g_settings_set_string(settings, "picture-uri", uri);
    g_settings_set_string(settings, "picture-uri-dark", uri);
    g_settings_set_string(settings, "picture-options", "zoom");
    g_object_unref(settings);
}
