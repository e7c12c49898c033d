// Appended to VS Code's workbench.js.

// VS Code hides the lines of its editors and terminals from the accessibility tree, except in screen reader mode,
// which also changes wrapping, folding and suggestions. This gives each line on the screen an element with its text.
(() => {
    const CONTAINERS = '.view-lines, .xterm-rows';
    const watched = new WeakSet();
    let lastId = 0;

    function set(element, attribute, value) {
        if (element.getAttribute(attribute) !== value)
            element.setAttribute(attribute, value);
    }

    function expose(container) {
        const lines = [...container.children];
        for (const line of lines) {
            // A label loses its indentation and its runs of spaces, unless they are no-break spaces.
            const text = line.textContent.replaceAll('\u200c', '').trimEnd().replaceAll(' ', '\u00a0');
            line.id ||= `deskgym-line-${++lastId}`;
            set(line, 'role', 'paragraph');
            set(line, 'aria-label', text);
            set(line, 'aria-hidden', String(!text));
            for (const token of line.children)
                set(token, 'aria-hidden', 'true');
        }
        // An editor adds new lines at the end of the container, wherever they show.
        lines.sort((one, other) => parseFloat(one.style.top || 0) - parseFloat(other.style.top || 0));
        set(container, 'aria-owns', lines.map(line => line.id).join(' '));
        set(container, 'role', 'group');
        container.removeAttribute('aria-hidden');
    }

    function watch(container) {
        if (watched.has(container))
            return;
        watched.add(container);
        new MutationObserver(() => expose(container)).observe(container, { childList: true, subtree: true });
        expose(container);
    }

    new MutationObserver(changes => {
        for (const { addedNodes } of changes)
            for (const node of addedNodes)
                if (node instanceof Element)
                    (node.matches(CONTAINERS) ? [node] : node.querySelectorAll(CONTAINERS)).forEach(watch);
    }).observe(document, { childList: true, subtree: true });
})();

// In a browser, VS Code has a file dialog of its own. This makes it take a typed path as GTK's dialog does.
(() => {
    const FOLDER = /^\/(.*\/)?$/;
    let untouched = false;
    let typedLast = false;

    function listen(type, listener) {
        document.addEventListener(type, listener, { capture: true });
    }

    // The field starts with the current folder in it. A path that starts with a slash replaces that.
    listen('focusin', () => untouched = true);
    listen('beforeinput', ({ target, data }) => {
        if (!target.matches('.quick-input-box input'))
            return;
        if (untouched && data?.startsWith('/') && FOLDER.test(target.value.slice(0, target.selectionStart)))
            target.select();
        untouched = false;
        typedLast = true;
    });
    listen('keydown', ({ key }) => typedLast &&= !['ArrowUp', 'ArrowDown', 'PageUp', 'PageDown'].includes(key));
    listen('pointerdown', ({ target }) => typedLast &&= !target.closest('.quick-input-list'));

    // The dialog's list lags behind fast typing, and Enter would then only refresh the list, or choose a stale item.
    // Returns the chosen path, undefined if the dialog refuses it, or null to leave the decision to the dialog.
    globalThis.deskgymTypedPath = async dialog => {
        const text = dialog.filePickBox.value.trimEnd();
        if (!typedLast || !text.startsWith('/'))
            return null;
        const path = dialog.remoteUriFrom(text, dialog.currentFolder);
        const found = await dialog.fileService.exists(path) && await dialog.fileService.stat(path);
        const saving = dialog.requiresTrailing;
        const complete = found?.isDirectory ? dialog.allowFolderSelection && !saving : found || saving;
        if (!complete)
            return null;
        const chosen = dialog.addPostfix(path);
        return await dialog.validate(chosen) ? chosen : undefined;
    };
})();
