/* Linked into LibreOffice, whose dialogs have the window class "Soffice". GNOME Shell counts such a window to the
   application of its parent or of its process. Before the first document there is neither, so a dialog such as Text
   Import would get a nameless icon of its own in the dock. Here it gets the class of the application that was asked
   for. */

void *dlopen(const char *, int);
void *dlsym(void *, const char *);
int open(const char *, int);
long read(int, void *, unsigned long);
int close(int);
char *strcasestr(const char *, const char *);
int strcmp(const char *, const char *);

#define RTLD_NOW 2

/* Each class, and the parts of a command line that ask for it. */
static const char *APPLICATIONS[][7] = {
    {"libreoffice-calc", "--calc", ".csv", ".tsv", ".xls", ".ods"},
    {"libreoffice-impress", "--impress", ".ppt", ".odp"},
    {"libreoffice-writer", "--writer", ".doc", ".odt", ".rtf", ".txt"},
    {"libreoffice-draw", "--draw", ".odg", ".pdf"},
};
#define COUNT (sizeof APPLICATIONS / sizeof *APPLICATIONS)

static const char *asked_for(void) {
    char command[4096] = {0};
    int file = open("/proc/self/cmdline", 0);
    for (long size = read(file, command, sizeof command - 1); size-- > 0;)
        command[size] = command[size] ? command[size] : ' ';
    close(file);
    for (int index = 0; index < COUNT; index++)
        for (const char **part = APPLICATIONS[index] + 1; *part; part++)
            if (strcasestr(command, *part))
                return APPLICATIONS[index][0];
    return "libreoffice-startcenter";
}

int XSetClassHint(void *display, unsigned long window, const char **names) {
    static int has_document;
    int (*original)(void *, unsigned long, const char **) = dlsym(dlopen("libX11.so.6", RTLD_NOW), "XSetClassHint");
    const char *class = names[1] ? names[1] : "";
    for (int index = 0; index < COUNT; index++)
        has_document |= !strcmp(class, APPLICATIONS[index][0]);
    const char *changed[] = {names[0], !has_document && !strcmp(class, "Soffice") ? asked_for() : names[1]};
    return original(display, window, changed);
}
