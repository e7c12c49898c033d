"""The steps of `config` and `postconfig`. They wait for conditions where OSWorld races them."""
