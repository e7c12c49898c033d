/* Linked into Files, which asks the desktop portal to set the background and to write a mail. The image has no
   portal, because every other program would start it and wait for it. This does what the portal would do.
   Files uses each call's callback only to report a failure, so none is called. */

void *g_settings_new(const char *);
int g_settings_set_string(void *, const char *, const char *);
void g_object_unref(void *);
char *g_uri_escape_string(const char *, const char *, int);
char *g_strconcat(const char *, ...);
void g_free(void *);
int g_spawn_async(const char *, char **, char **, int, void *, void *, int *, void *);

#define END ((char *)0)
#define G_SPAWN_SEARCH_PATH 4

void xdp_portal_set_wallpaper(void *portal, void *parent, const char *uri) {
    void *settings = g_settings_new("org.gnome.desktop.background");
    g_settings_set_string(settings, "picture-uri", uri);
    g_settings_set_string(settings, "picture-uri-dark", uri);
    g_settings_set_string(settings, "picture-options", "zoom");
    g_object_unref(settings);
}

void xdp_portal_compose_email(void *portal, void *parent, void *to, void *cc, void *bcc, void *subject, void *body,
                              const char **attachments) {
    char *uris = g_strconcat("", END);
    for (; attachments && *attachments; attachments++) {
        char *path = g_uri_escape_string(*attachments, "/", 0), *before = uris;
        uris = g_strconcat(before, *before ? "," : "", "file://", path, END);
        g_free(before);
        g_free(path);
    }
    char *command[] = {"thunderbird", "-compose", g_strconcat("attachment='", uris, "'", END), END};
    g_spawn_async(0, command, 0, G_SPAWN_SEARCH_PATH, 0, 0, 0, 0);
    g_free(command[2]);
    g_free(uris);
}
