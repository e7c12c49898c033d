// Gives the parts of the shell that hide what is beneath them a role in the accessibility tree, where they would be
// plain panels. guest/placing.py reads these roles. Dialogs and notifications have roles of their own.
const { Atk } = imports.gi;
const { AppFolderDialog } = imports.ui.appDisplay;
const { BoxPointer } = imports.ui.boxpointer;
const Main = imports.ui.main;

function markWhenShown(type, method, role) {
    const show = type.prototype[method];
    type.prototype[method] = function (...args) {
        this.accessible_role = role;
        return show.apply(this, args);
    };
}

function mark() {
    markWhenShown(BoxPointer, 'open', Atk.Role.POPUP_MENU);
    markWhenShown(AppFolderDialog, 'popup', Atk.Role.GLASS_PANE);
    for (const actor of [Main.layoutManager.overviewGroup, Main.layoutManager.screenShieldGroup, Main.screenshotUI])
        actor.accessible_role = Atk.Role.GLASS_PANE;
}
