/* The registers of the example DMA engine, for its driver and its TLM model. All have 32 bits. */
#ifndef WORD_DMA_H
#define WORD_DMA_H

#define WORD_DMA_ID 0x00U /* reads WORD_DMA_IDENTITY */
#define WORD_DMA_SOURCE 0x04U
#define WORD_DMA_DESTINATION 0x08U
#define WORD_DMA_BYTES 0x0cU  /* like the two addresses, a multiple of 4; all three move on */
#define WORD_DMA_START 0x10U  /* any write begins the copy; a write during one is a bus error */
#define WORD_DMA_STATUS 0x14U /* any write clears DONE and FAILED */

#define WORD_DMA_IDENTITY 0x414d4457U

#define WORD_DMA_BUSY 1U
#define WORD_DMA_DONE 2U /* the interrupt */
#define WORD_DMA_FAILED 4U

#endif
