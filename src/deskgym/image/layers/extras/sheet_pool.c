/* Linked into LibreOffice's reader of Excel workbooks, to give it a thread pool of its own.

   The reader's workers wait for the lock of the user interface. If the main thread draws a blurred shadow or scales
   a picture meanwhile, it holds that lock and waits for a worker of the same pool, and neither ever goes on. */

void _ZN10comphelper10ThreadPoolC1Em(void *, unsigned long);             /* ThreadPool::ThreadPool(size_t) */
unsigned long _ZN10comphelper10ThreadPool23getPreferredConcurrencyEv(void);

/* The build renames the reader's call of ThreadPool::getSharedOptimalPool() to this. It runs under the same lock. */
void *_ZN10comphelper10ThreadPool20getWorkbookSheetPoolEv(void) {
    static long pool[128];  /* Several times the size of a ThreadPool. */
    static int made;
    if (!made)
        _ZN10comphelper10ThreadPoolC1Em(pool, _ZN10comphelper10ThreadPool23getPreferredConcurrencyEv());
    made = 1;
    return pool;
}
