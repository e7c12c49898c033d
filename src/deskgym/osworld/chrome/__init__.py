"""Chrome in a desktop, as steps and getters reach it."""
