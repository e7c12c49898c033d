// The context menus of the desktop and of its icons.
const { Gio, GLib, St } = imports.gi;
const { BackgroundMenu } = imports.ui.backgroundMenu;
const Main = imports.ui.main;
const { PopupMenu, PopupMenuItem, PopupMenuManager, PopupSeparatorMenuItem } = imports.ui.popupMenu;
const Util = imports.misc.util;

let iconMenu;

function reportingErrors(title, action) {
    try {
        action();
    } catch (error) {
        Main.notifyError(title, error.message);
    }
}

// Calls `use` with the name that the user types, unless the dialog is cancelled.
function askName(title, suggestion, use) {
    const command = ['zenity', '--entry', `--title=${title}`, '--text=Name', `--entry-text=${suggestion}`];
    const dialog = Gio.Subprocess.new(command, Gio.SubprocessFlags.STDOUT_PIPE);
    dialog.communicate_utf8_async(null, null, (_dialog, result) => {
        const name = dialog.communicate_utf8_finish(result)[1].trim();
        if (name)
            reportingErrors(title, () => use(name));
    });
}

function askFiles(method, file) {
    const name = 'org.freedesktop.FileManager1', parameters = new GLib.Variant('(ass)', [[file.get_uri()], '']);
    Gio.DBus.session.call(name, '/org/freedesktop/FileManager1', name, method, parameters, null, 0, -1, null, null);
}

function rename(file) {
    askName('Rename', file.get_basename(), name => {
        if (name !== file.get_basename())
            file.set_display_name(name, null);
    });
}

// The menu belongs to no icon, since the icons are made anew whenever the folder changes.
function showIconMenu(file, open, x, y) {
    if (!iconMenu) {
        iconMenu = new PopupMenu(Main.layoutManager.dummyCursor, 0, St.Side.TOP);
        Main.uiGroup.add_actor(iconMenu.actor);
        new PopupMenuManager(Main.layoutManager.dummyCursor).addMenu(iconMenu);
    }
    iconMenu.removeAll();
    iconMenu.addAction('Open', open);
    iconMenu.addAction('Rename…', () => rename(file));
    iconMenu.addAction('Move to Trash', () => reportingErrors('Move to Trash', () => file.trash(null)));
    iconMenu.addAction('Properties', () => askFiles('ShowItemProperties', file));
    iconMenu.addAction('Show in Files', () => askFiles('ShowItems', file));
    Main.layoutManager.setDummyCursorGeometry(x, y, 0, 0);
    iconMenu.open();
}

// The shell makes a new menu for each background, so the items are added when one first opens.
function extendBackgroundMenu(folder) {
    const makeFolder = name => folder.get_child_for_display_name(name).make_directory(null);
    const actions = {
        'New Folder': () => askName('New Folder', '', makeFolder),
        'Show Desktop in Files': () => askFiles('ShowFolders', folder),
        'Open in Terminal': () => Util.spawn(['gnome-terminal', `--working-directory=${folder.get_path()}`]),
    };
    const extended = new WeakSet();
    BackgroundMenu.prototype.open = function (animation) {
        if (!extended.has(this)) {
            extended.add(this);
            this.addMenuItem(new PopupSeparatorMenuItem(), 0);
            for (const [label, action] of Object.entries(actions).reverse()) {
                const item = new PopupMenuItem(label);
                item.connect('activate', action);
                this.addMenuItem(item, 0);
            }
        }
        PopupMenu.prototype.open.call(this, animation);
    };
}
