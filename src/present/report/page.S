/* The page that page/bundle.cmake put together, as a C string. */
    .section .rodata
    .globl pl_html_page
pl_html_page:
    .incbin PL_PAGE_PATH
    .byte 0

    .section .note.GNU-stack, "", %progbits
